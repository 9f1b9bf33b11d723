import { chmodSync, chownSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { unlessMissing } from "../../../host/files.ts";
import { locate } from "../../paths.ts";
import { type Builtin, type BuiltinTable, takes } from "../builtin.ts";
import { copyFile, copyTree } from "./copying.ts";
import { changing, modeOf, onPath } from "./on-path.ts";

const LARGEST_ID = 2 ** 32 - 2;

function transferring(transfer: (from: string, to: string) => void): Builtin {
  return takes(2, (args, host) => {
    const [from, to] = [args.path(0), args.path(1)];
    args.attempt(() => transfer(locate(host, from), locate(host, to)), `${from}' to '${to}`);
    return null;
  });
}

function removeFolder(path: string): void {
  const stats = unlessMissing(() => lstatSync(path));
  if (stats?.isFile()) throw new Error("not a folder; for a file, use remove");
  if (stats) rmSync(path, { recursive: true, force: true });
}

export const CHANGES: BuiltinTable = {
  mkdir: changing([1, 2], (path, args) =>
    mkdirSync(path, { recursive: args.options(1, ["parents"]).bool("parents", true) }),
  ),
  remove: changing(1, (path) => unlessMissing(() => unlinkSync(path))),
  remove_dir: changing(1, removeFolder),
  rename: transferring(renameSync),
  copy: transferring(copyFile),
  copy_tree: transferring(copyTree),
  symlink: takes(2, (args, host) => {
    onPath(args, host, (link) => symlinkSync(args.path(0), link), args.path(1));
    return null;
  }),
  chmod: changing(2, (path, args) => chmodSync(path, modeOf(args, args.value(1)))),
  chown: changing(3, (path, args) =>
    chownSync(path, args.integerWithin(1, 0, LARGEST_ID), args.integerWithin(2, 0, LARGEST_ID)),
  ),
};
