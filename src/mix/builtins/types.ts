import { equalScalars, toNumber } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { codePointsOf } from "../values/unicode.ts";
import { isCollection, MixBytes, MixList, MixMap, typeOf, type Value } from "../values/value.ts";
import { type BuiltinTable, takes } from "./builtin.ts";

function deepEqual(left: Value, right: Value | undefined): boolean {
  if (left instanceof MixList && right instanceof MixList) {
    return left.size === right.size && left.items.every((item, index) => deepEqual(item, right.at(index)));
  }
  if (left instanceof MixMap && right instanceof MixMap) {
    return (
      left.size === right.size && left.entries.entries().every(([key, item]) => deepEqual(item, right.entries.get(key)))
    );
  }
  return right !== undefined && equalScalars(left, right);
}

const length = takes(1, (args) => {
  const value = args.value(0);
  if (typeof value === "string") return codePointsOf(value).length;
  if (isCollection(value) || value instanceof MixBytes) return value.size;
  throw args.mismatch(0, "a string, a list or a map");
});

export const TYPES: BuiltinTable = {
  type: takes(1, (args) => typeOf(args.value(0))),
  to_string: takes(1, (args) => textOf(args.value(0))),
  to_number: takes(1, (args) => toNumber(args.value(0)) ?? null),
  is_number: takes(1, (args) => toNumber(args.value(0)) !== undefined),
  is_empty: takes(1, (args) => {
    const value = args.value(0);
    return isCollection(value) || value instanceof MixBytes ? value.size === 0 : value === null || value === "";
  }),
  deep_eq: takes(2, (args) => deepEqual(args.value(0), args.value(1))),
  len: length,
  length,
};
