import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { unlessMissing } from "../../../host/files.ts";
import type { ScriptHost } from "../../host.ts";
import { joinPaths, locate, statsOf } from "../../paths.ts";
import { compareText } from "../../values/unicode.ts";
import { MixList } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, MANY, takes } from "../builtin.ts";
import { onPath } from "./on-path.ts";

const REPLACEMENT = "\uFFFD";

/** No string can name a file whose name is not UTF-8, and a list without it would pass for the whole. */
function decodeNames(args: Arguments, folder: string, names: readonly Buffer[]): string[] {
  const unreadable = names.find((name) => !isUtf8(name));
  if (unreadable) throw args.error(`the folder '${folder}' holds a name that is not UTF-8: '${unreadable}'`);
  return names.map((name) => name.toString());
}

/** One unreadable folder does not end a walk. */
function rawNamesIn(folder: string): Buffer[] {
  try {
    return readdirSync(folder, "buffer");
  } catch {
    return [];
  }
}

/** `Bun.Glob` puts U+FFFD for bytes that are not UTF-8, but a name may also hold that character itself. */
function refuseMangled(args: Arguments, host: ScriptHost, path: string): void {
  for (let part = path; part.includes(REPLACEMENT); part = dirname(part)) {
    const folder = dirname(part);
    const namesakes = rawNamesIn(locate(host, folder)).filter((name) => name.toString() === basename(part));
    decodeNames(args, folder, namesakes);
  }
}

function glob(args: Arguments, host: ScriptHost): MixList {
  // Only `*`, `?` and `**` are special in Mix.
  const pattern = new Bun.Glob(args.path(0).replace(/[[\]{}!\\]/g, "\\$&"));
  // Under `**`, a link could lead round in a circle.
  const options = { cwd: host.cwd, onlyFiles: false, followSymlinks: !args.path(0).includes("**") };
  const paths = onPath(args, host, () => unlessMissing(() => [...pattern.scanSync(options)])) ?? [];
  for (const path of paths) refuseMangled(args, host, path);
  return new MixList(paths.map((path) => path.replace(/^(\.\/+)+(?=.)/, "")).sort(compareText));
}

function walk(args: Arguments, host: ScriptHost): MixList {
  const options = args.options(1, ["max_depth", "include_dirs", "follow_symlinks"]);
  const maxDepth = options.count("max_depth", MANY);
  const withFolders = options.flag("include_dirs");
  const inspect = options.flag("follow_symlinks") ? statSync : lstatSync;
  const found: string[] = [];
  const visit = (folder: string, ancestors: readonly Stats[]): void => {
    for (const name of decodeNames(args, folder, rawNamesIn(locate(host, folder)))) {
      const path = joinPaths(folder, name);
      const stats = statsOf(locate(host, path), inspect);
      if (!stats || ancestors.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino)) continue;
      if (withFolders || !stats.isDirectory()) found.push(path);
      if (stats.isDirectory() && ancestors.length <= maxDepth) visit(path, [...ancestors, stats]);
    }
  };
  visit(args.path(0), [onPath(args, host, (path) => statSync(path))]);
  return new MixList(found.sort(compareText));
}

export const LISTING: BuiltinTable = {
  ls: takes([0, 1], (args, host) => {
    const folder = args.optionalText(0) ?? ".";
    const names = onPath(args, host, (path) => readdirSync(path, "buffer"), folder);
    return new MixList(decodeNames(args, folder, names).sort(compareText));
  }),
  glob: takes(1, glob),
  walk: takes([1, 2], walk),
};
