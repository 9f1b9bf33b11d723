import { MixList, MixMap } from "../values/value.ts";
import { type BuiltinTable, takes } from "./builtin.ts";

export const MAPS: BuiltinTable = {
  keys: takes(1, (args) => new MixList([...args.map(0).entries.keys()])),
  values: takes(1, (args) => new MixList([...args.map(0).entries.values()])),
  has_key: takes(2, (args) => args.map(0).entries.has(args.text(1))),
  merge: takes(2, (args) => [...args.map(1).entries].reduce((map, [key, value]) => map.with(key, value), args.map(0))),
  delete: takes(2, (args) => {
    const entries = new Map(args.map(0).entries);
    entries.delete(args.text(1));
    return new MixMap(entries);
  }),
};
