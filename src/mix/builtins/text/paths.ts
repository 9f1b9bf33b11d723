import { basename, dirname, extname, parse } from "node:path";
import { joinPaths } from "../../paths.ts";
import { MixMap } from "../../values/value.ts";
import { type BuiltinTable, strict, takes } from "../builtin.ts";

export const PATHS: BuiltinTable = strict({
  basename: takes(1, (args) => basename(args.text(0))),
  dirname: takes(1, (args) => dirname(args.text(0))),
  extname: takes(1, (args) => extname(args.text(0))),
  path_join: takes(2, (args) => joinPaths(args.text(0), args.text(1))),
  path_parts: takes(1, (args) => {
    const { dir, base, name, ext } = parse(args.text(0));
    return MixMap.of({ dir, base, stem: name, ext: ext.slice(1) });
  }),
});
