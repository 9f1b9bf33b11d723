import { basename, dirname, extname, parse } from "node:path";
import { joinPaths } from "../../paths.ts";
import { MixMap } from "../../values/value.ts";
import { type BuiltinTable, takes } from "../builtin.ts";

export const PATHS: BuiltinTable = {
  basename: takes(1, (args) => basename(args.path(0))),
  dirname: takes(1, (args) => dirname(args.path(0))),
  extname: takes(1, (args) => extname(args.path(0))),
  path_join: takes(2, (args) => joinPaths(args.path(0), args.path(1))),
  path_parts: takes(1, (args) => {
    const { dir, base, name, ext } = parse(args.path(0));
    return MixMap.of({ dir, base, stem: name, ext: ext.slice(1) });
  }),
};
