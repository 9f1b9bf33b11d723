import { MixError } from "../error.ts";
import type { StatementOf } from "../parser/tree.ts";
import { encodeData } from "../values/encoding.ts";
import { textOf } from "../values/text.ts";
import { evaluate } from "./expressions.ts";
import type { State } from "./state.ts";

/** Defines an alias, or shows one or all. Only an interactive shell expands them, so they change no script. */
export function executeAlias(state: State, node: StatementOf<"alias">): void {
  const { aliases, host } = state;
  const name = node.name && textOf(evaluate(state, node.name));
  if (name !== undefined && node.value) {
    aliases.set(name, textOf(evaluate(state, node.value)));
    return;
  }
  for (const shown of name === undefined ? aliases.keys() : [name]) {
    const command = aliases.get(shown);
    if (command === undefined) throw new MixError(`alias: '${shown}' is not defined`, "NAME_UNDEFINED");
    host.write("stdout", `alias ${shown} = ${encodeData(command)}\n`);
  }
}
