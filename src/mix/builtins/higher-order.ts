import { textOf } from "../values/text.ts";
import { isTruthy, MixList, MixMap, type Value } from "../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "./builtin.ts";
import { sortByKey } from "./lists.ts";

type Callback = (item: Value) => Value;

/** A builtin of a list and a function of one item. The items are copied, as the function may edit the list. */
function overItems(run: (items: Value[], callback: Callback, args: Arguments) => Value): Builtin {
  return takes(2, (args) => {
    const items = [...args.list(0).items];
    const callback = args.callback(1, 1);
    return run(items, (item) => callback(item), args);
  });
}

function passes(callback: Callback): (item: Value) => boolean {
  return (item) => isTruthy(callback(item));
}

interface Keyed {
  item: Value;
  key: Value;
}

function withKeys(items: readonly Value[], keyOf: Callback): Keyed[] {
  return items.map((item) => ({ item, key: keyOf(item) }));
}

/** Stable and ascending, with nil keys first. */
function ascending(keyed: readonly Keyed[]): Value[] {
  const unkeyed = keyed.filter(({ key }) => key === null);
  const others = keyed.filter(({ key }) => key !== null);
  return [...unkeyed, ...sortByKey(others, ({ key }) => key)].map(({ item }) => item);
}

function groups(items: readonly Value[], keyOf: Callback): [string, Value[]][] {
  return [...Map.groupBy(items, (item) => textOf(keyOf(item)))];
}

export const HIGHER_ORDER: BuiltinTable = {
  map: overItems((items, callback) => new MixList(items.map(callback))),
  filter: overItems((items, callback) => new MixList(items.filter(passes(callback)))),
  any: overItems((items, callback) => items.some(passes(callback))),
  all: overItems((items, callback) => items.every(passes(callback))),
  count: overItems((items, callback) => items.filter(passes(callback)).length),
  reduce: takes(3, (args) => {
    const items = [...args.list(0).items];
    const combine = args.callback(2, 2);
    return items.reduce((result, item) => combine(result, item), args.value(1));
  }),
  sort_by: overItems((items, keyOf) => new MixList(ascending(withKeys(items, keyOf)))),
  min_by: overItems((items, keyOf) => ascending(withKeys(items, keyOf)).at(0) ?? null),
  // Reversed, so that the first of the greatest items sorts last.
  max_by: overItems((items, keyOf) => ascending(withKeys(items, keyOf).reverse()).at(-1) ?? null),
  sum_by: overItems((items, keyOf, args) => items.reduce<number>((sum, item) => sum + args.numberFrom(keyOf(item)), 0)),
  group_by: overItems(
    (items, keyOf) => new MixMap(new Map(groups(items, keyOf).map(([key, members]) => [key, new MixList(members)]))),
  ),
  unique_by: overItems((items, keyOf) => new MixList(groups(items, keyOf).map(([, [first = null]]) => first))),
};
