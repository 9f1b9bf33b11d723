import { equalScalars, toNumber } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { codePointIndex, compareText, sliceText } from "../values/unicode.ts";
import { MixBytes, MixList, type Value } from "../values/value.ts";
import { type Arguments, type BuiltinTable, edits, MANY, takes } from "./builtin.ts";
import { needleOf } from "./bytes.ts";

const MAX_RANGE = 10_000_000;

/** Sorts by number if every key is one, and otherwise by text. Equal keys keep their order. */
export function sortByKey<Item>(items: readonly Item[], keyOf: (item: Item) => Value): Item[] {
  if (items.every((item) => typeof keyOf(item) === "number")) {
    return items.toSorted((left, right) => Number(keyOf(left)) - Number(keyOf(right)));
  }
  const labelled = items.map((item) => ({ item, text: textOf(keyOf(item)) }));
  return labelled.sort((left, right) => compareText(left.text, right.text)).map(({ item }) => item);
}

function slice(sequence: string | MixList | MixBytes, start: number, end?: number): Value {
  if (sequence instanceof MixBytes) return new MixBytes(Buffer.from(sequence.data.subarray(start, end)));
  return typeof sequence === "string" ? sliceText(sequence, start, end) : new MixList(sequence.items.slice(start, end));
}

function indexOf(args: Arguments): number {
  const sequence = args.sequence(0);
  if (typeof sequence === "string") return codePointIndex(sequence, sequence.indexOf(args.text(1)));
  if (sequence instanceof MixBytes) return sequence.data.indexOf(needleOf(args));
  return sequence.items.findIndex((item) => equalScalars(item, args.value(1)));
}

function lastIndexOf(args: Arguments): number {
  const sequence = args.sequence(0);
  if (typeof sequence === "string") return codePointIndex(sequence, sequence.lastIndexOf(args.text(1)));
  return args.list(0).items.findLastIndex((item) => equalScalars(item, args.value(1)));
}

/** Drops what `equalScalars` finds equal to a kept item, without comparing every pair. */
function unique(items: readonly Value[]): Value[] {
  const kept = new Set<Value | undefined>();
  const keptAsText = new Set<Value | undefined>();
  const keptBytes = new Set<string>();
  return items.filter((item) => {
    if (item instanceof MixBytes) {
      const key = `${item.type} ${item.data.toString("latin1")}`;
      return !keptBytes.has(key) && keptBytes.add(key);
    }
    if (!equalScalars(item, item)) return true;
    const spelled = typeof item === "string" ? toNumber(item) : undefined;
    if (kept.has(item) || kept.has(spelled) || keptAsText.has(item)) return false;
    kept.add(item);
    keptAsText.add(spelled);
    return true;
  });
}

function flatten(value: Value): Value[] {
  return value instanceof MixList ? value.items.flatMap(flatten) : [value];
}

function range(args: Arguments): MixList {
  const first = args.exactInteger(0);
  const step = args.has(2) ? args.exactInteger(2) : 1;
  if (step === 0) throw args.error("the step must not be zero", "VALUE_OUT_OF_RANGE");
  const length = Math.floor((args.exactInteger(1) - first) / step) + 1;
  if (length > MAX_RANGE) throw args.error(`${length} items is over the limit of ${MAX_RANGE}`, "VALUE_OUT_OF_RANGE");
  return new MixList(Array.from({ length }, (_, index) => first + index * step));
}

/** Appends to the first list, so that `$l = concat($l, [$x])` in a loop never copies it. */
function concat(args: Arguments): MixList {
  const rest = args.values.slice(1).flatMap((_, index) => args.list(index + 1).items);
  const first = args.list(0);
  if (rest.length > first.size) return new MixList([...first.items, ...rest]);
  return rest.reduce<MixList>((list, item) => list.withLast(item), first);
}

export const LISTS: BuiltinTable = {
  push: edits(2, (args) => ({ list: args.list(0).withLast(args.value(1)) })),
  pop: edits(1, (args) => ({ taken: args.list(0).at(-1), list: args.list(0).withoutLast() })),
  shift: edits(1, (args) => ({ taken: args.list(0).at(0), list: args.list(0).withoutFirst() })),
  index_of: takes(2, indexOf),
  last_index_of: takes(2, lastIndexOf),
  contains: takes(2, (args) => indexOf(args) >= 0),
  reverse: takes(1, (args) => {
    const sequence = args.sequence(0);
    if (sequence instanceof MixBytes) return new MixBytes(Buffer.from(sequence.data).reverse());
    return typeof sequence === "string" ? [...sequence].reverse().join("") : new MixList(sequence.items.toReversed());
  }),
  sort: takes(1, (args) => new MixList(sortByKey(args.list(0).items, (item) => item))),
  unique: takes(1, (args) => new MixList(unique(args.list(0).items))),
  flat: takes(1, (args) => new MixList(flatten(args.list(0)))),
  range: takes([2, 3], range),
  slice: takes([2, 3], (args) => slice(args.sequence(0), args.integer(1), args.has(2) ? args.integer(2) : undefined)),
  take: takes(2, (args) => {
    const count = args.integer(1);
    return count < 0 ? slice(args.sequence(0), count) : slice(args.sequence(0), 0, count);
  }),
  drop: takes(2, (args) => {
    const count = args.integer(1);
    return count < 0 ? slice(args.sequence(0), 0, count) : slice(args.sequence(0), count);
  }),
  concat: takes([2, MANY], concat),
  zip: takes(2, (args) => {
    const others = args.list(1);
    const firsts = args.list(0).items.slice(0, others.size);
    return new MixList(firsts.map((item, index) => new MixList([item, others.at(index)])));
  }),
};
