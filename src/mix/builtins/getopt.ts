import { textOf } from "../values/text.ts";
import { MixList, MixMap, type Value } from "../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "./builtin.ts";
import { Options } from "./options.ts";

interface Flag {
  name: string;
  takesValue: boolean;
}

/** Each flag by how it is typed: `--name`, and perhaps `-n`. */
function flagsOf(args: Arguments): Map<string, Flag> {
  const flags = new Map<string, Flag>();
  for (const [name, spec] of args.map(1).entries) {
    if (!(spec instanceof MixMap)) throw args.error(`the spec of '${name}' must be a map`, "TYPE_MISMATCH");
    const options = new Options(args, spec, ["short", "arg"]);
    const flag = { name, takesValue: options.flag("arg") };
    flags.set(`--${name}`, flag);
    if (!options.has("short")) continue;
    const short = `-${textOf(options.value("short"))}`;
    if (!/^-[^-]$/u.test(short) || flags.has(short)) throw options.invalid("short", "one character, used once");
    flags.set(short, flag);
  }
  return flags;
}

function getopt(args: Arguments): Value {
  const flags = flagsOf(args);
  const words = args.list(0).items.map(textOf);
  const opts = new Map<string, Value>(flags.values().map(({ name, takesValue }) => [name, takesValue ? null : false]));
  const rest: string[] = [];
  const errors: string[] = [];
  for (let word = words.shift(); word !== undefined && word !== "--"; word = words.shift()) {
    const [, typed = word, attached] = /^(--[^=]*)=(.*)$/s.exec(word) ?? [];
    const flag = flags.get(typed);
    if (word === "-" || !word.startsWith("-")) rest.push(word);
    else if (!flag) errors.push(`unknown option: ${typed}`);
    else if (!flag.takesValue && attached !== undefined) errors.push(`option ${typed} takes no value`);
    else {
      const value = flag.takesValue ? (attached ?? words.shift()) : true;
      if (value === undefined) errors.push(`option ${typed} requires a value`);
      else opts.set(flag.name, value);
    }
  }
  return MixMap.of({ opts: new MixMap(opts), rest: new MixList([...rest, ...words]), errors: new MixList(errors) });
}

export const GETOPT: BuiltinTable = { getopt: takes(2, getopt) };
