import { lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { unlessMissing } from "../../../host/files.ts";
import type { ScriptHost } from "../../host.ts";
import { joinPaths, locate, statsOf } from "../../paths.ts";
import { compareText } from "../../values/unicode.ts";
import { MixList } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, MANY, strict, takes } from "../builtin.ts";
import { onPath } from "./on-path.ts";

function glob(args: Arguments, host: ScriptHost): MixList {
  // Only `*`, `?` and `**` are special in Mix.
  const pattern = new Bun.Glob(args.text(0).replace(/[[\]{}!\\]/g, "\\$&"));
  // Under `**`, a link could lead round in a circle.
  const options = { cwd: host.cwd, onlyFiles: false, followSymlinks: !args.text(0).includes("**") };
  const paths = onPath(args, host, () => unlessMissing(() => [...pattern.scanSync(options)]));
  return new MixList(paths?.sort(compareText));
}

/** One unreadable folder does not end a walk. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function walk(args: Arguments, host: ScriptHost): MixList {
  const options = args.options(1, ["max_depth", "include_dirs", "follow_symlinks"]);
  const maxDepth = options.count("max_depth", MANY);
  const withFolders = options.flag("include_dirs");
  const inspect = options.flag("follow_symlinks") ? statSync : lstatSync;
  const found: string[] = [];
  const visit = (folder: string, ancestors: readonly Stats[]): void => {
    for (const name of namesIn(locate(host, folder))) {
      const path = joinPaths(folder, name);
      const stats = statsOf(locate(host, path), inspect);
      if (!stats || ancestors.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino)) continue;
      if (withFolders || !stats.isDirectory()) found.push(path);
      if (stats.isDirectory() && ancestors.length <= maxDepth) visit(path, [...ancestors, stats]);
    }
  };
  visit(args.text(0), [onPath(args, host, (path) => statSync(path))]);
  return new MixList(found.sort(compareText));
}

export const LISTING: BuiltinTable = strict({
  ls: takes([0, 1], (args, host) => {
    const names = onPath(args, host, (path) => readdirSync(path), args.optionalText(0) ?? ".");
    return new MixList(names.sort(compareText));
  }),
  glob: takes(1, glob),
  walk: takes([1, 2], walk),
});
