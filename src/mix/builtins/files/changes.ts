import {
  chmodSync,
  chownSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { unlessMissing } from "../../../host/files.ts";
import { joinPaths, locate, realPath, statsOf } from "../../paths.ts";
import { type Builtin, type BuiltinTable, strict, takes } from "../builtin.ts";
import { changing, modeOf, onPath } from "./on-path.ts";

const LARGEST_ID = 2 ** 32 - 2;

function transferring(transfer: (from: string, to: string) => void): Builtin {
  return takes(2, (args, host) => {
    const [from, to] = [args.text(0), args.text(1)];
    args.attempt(() => transfer(locate(host, from), locate(host, to)), `${from}' to '${to}`);
    return null;
  });
}

function copyFile(from: string, to: string): void {
  const [source, target] = [statSync(from), statsOf(to)];
  if (!source.isFile()) throw new Error("not a regular file; for a folder, use copy_tree");
  if (source.ino === target?.ino && source.dev === target.dev) throw new Error("they are the same file");
  copyFileSync(from, to);
  if (statSync(to).isFile()) chmodSync(to, source.mode & 0o7777);
}

function copyEntries(from: string, to: string): void {
  const entries = readdirSync(from, { withFileTypes: true });
  mkdirSync(to, { recursive: true });
  for (const entry of entries) {
    const [source, target] = [joinPaths(from, entry.name), joinPaths(to, entry.name)];
    const present = statsOf(target, lstatSync);
    // A link that is in the way would lead the copy out of the tree.
    if (present && (present.isSymbolicLink() || entry.isSymbolicLink())) unlinkSync(target);
    if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else if (entry.isDirectory()) copyEntries(source, target);
    else copyFile(source, target);
  }
}

function copyTree(from: string, to: string): void {
  let existing = to;
  while (!statsOf(existing)) existing = dirname(existing);
  const inside = joinPaths(realPath(existing) ?? existing, "").startsWith(joinPaths(realpathSync.native(from), ""));
  if (inside) throw new Error("a folder cannot be copied into itself");
  copyEntries(from, to);
}

function removeFolder(path: string): void {
  const stats = unlessMissing(() => lstatSync(path));
  if (stats?.isFile()) throw new Error("not a folder; for a file, use remove");
  if (stats) rmSync(path, { recursive: true, force: true });
}

export const CHANGES: BuiltinTable = strict({
  mkdir: changing([1, 2], (path, args) =>
    mkdirSync(path, { recursive: args.options(1, ["parents"]).bool("parents", true) }),
  ),
  remove: changing(1, (path) => unlessMissing(() => unlinkSync(path))),
  remove_dir: changing(1, removeFolder),
  rename: transferring(renameSync),
  copy: transferring(copyFile),
  copy_tree: transferring(copyTree),
  symlink: takes(2, (args, host) => {
    onPath(args, host, (link) => symlinkSync(args.text(0), link), args.text(1));
    return null;
  }),
  chmod: changing(2, (path, args) => chmodSync(path, modeOf(args, args.value(1)))),
  chown: changing(3, (path, args) =>
    chownSync(path, args.integerWithin(1, 0, LARGEST_ID), args.integerWithin(2, 0, LARGEST_ID)),
  ),
});
