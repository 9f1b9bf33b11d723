import type { ScriptHost } from "../host.ts";
import type { MixList, Value } from "../values/value.ts";
import type { Arguments, Arity } from "./arguments.ts";

export type { Arguments };

type Run = (args: Arguments, host: ScriptHost) => Value;

/** What `push`, `pop` and `shift` do: the list afterwards, and the item taken from it. */
type Edit = (args: Arguments) => { list: MixList; taken?: Value };

/** `loads` marks `require`, which only the evaluator can run. */
export type Builtin = Arity & ({ run: Run } | { edit: Edit } | { loads: true });
export type BuiltinTable = Record<string, Builtin>;

export const MANY = Number.POSITIVE_INFINITY;

/** A builtin that reads this many arguments, or from the first number of them to the second. */
export function takes(count: number | readonly [number, number], run: Run): Builtin {
  const [required, most] = typeof count === "number" ? [count, count] : count;
  return { required, most, run };
}

/** A builtin whose new list goes back into its first argument, when that is a plain variable. */
export function edits(count: number, edit: Edit): Builtin {
  return { required: count, most: count, edit };
}
