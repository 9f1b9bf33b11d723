import { type Arguments, type BuiltinTable, takes } from "./builtin.ts";

function sum(args: Arguments): number {
  return args.list(0).items.reduce<number>((total, item) => total + args.numberFrom(item), 0);
}

/** Functions that every script has, though the language does not count them as builtins. */
export const PRELUDE: BuiltinTable = {
  sum: takes(1, sum),
  avg: takes(1, (args) => {
    if (args.list(0).size === 0) throw args.error("the list is empty");
    return sum(args) / args.list(0).size;
  }),
};
