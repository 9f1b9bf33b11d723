import { readData } from "../../data.ts";
import type { ScriptHost } from "../../host.ts";
import { encodeData, encodeJson, fromJson } from "../../values/encoding.ts";
import { linesOf, withoutByteOrderMark } from "../../values/unicode.ts";
import { MixList, type Value } from "../../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "../builtin.ts";
import { readUtf8 } from "../files/reading.ts";
import { parseWithPosition } from "./positions.ts";

/** JSON, and strict data, which is Mix's own spelling of the same values. */

function parseJson(text: string): Value {
  return fromJson(parseWithPosition("json", withoutByteOrderMark(text), JSON.parse));
}

function parsingFile(parse: (text: string) => Value): Builtin {
  return takes(1, (args, host) => args.attempt(() => parse(readUtf8(args, host)), args.text(0)));
}

/** A map is truthy, so `{pretty: false}` would otherwise do the opposite of what it says. */
function isPretty(args: Arguments): boolean {
  if (typeof args.value(1) === "object") args.options(1, []);
  return args.flag(1);
}

function readJsonLines(args: Arguments, host: ScriptHost): MixList {
  const lenient = args.options(1, ["skip_errors"]).flag("skip_errors");
  const records: Value[] = [];
  for (const [index, line] of linesOf(withoutByteOrderMark(readUtf8(args, host))).entries()) {
    try {
      if (line.trim() !== "") records.push(fromJson(JSON.parse(line)));
    } catch (error) {
      if (lenient) continue;
      throw error instanceof SyntaxError ? args.error(`'${args.text(0)}': line ${index + 1}: ${error.message}`) : error;
    }
  }
  return new MixList(records);
}

export const JSON_AND_DATA: BuiltinTable = {
  json_parse: takes(1, (args) => args.attempt(() => parseJson(args.text(0)))),
  json_encode: takes([1, 2], (args) => encodeJson(args.value(0), isPretty(args))),
  read_json: parsingFile(parseJson),
  read_jsonl: takes([1, 2], readJsonLines),
  data_parse: takes(1, (args) => args.attempt(() => readData(args.text(0)))),
  data_encode: takes([1, 2], (args) => encodeData(args.value(0), isPretty(args))),
  load_data: parsingFile(readData),
};
