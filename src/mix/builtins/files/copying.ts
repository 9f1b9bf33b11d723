import {
  chmodSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  type PathLike,
  readdirSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { joinPaths, statsOf, systemReason } from "../../paths.ts";

const PERMISSION_BITS = 0o7777;
const SEPARATOR = Buffer.from("/");

/** One thing to copy. Its paths are bytes, since a name need not be UTF-8. */
interface Entry {
  source: Buffer;
  target: Buffer;
  stats: Stats;
}

export function copyFile(from: PathLike, to: PathLike): void {
  const [source, target] = [statSync(from), statsOf(to)];
  if (!source.isFile()) throw new Error("not a regular file; for a folder, use copy_tree");
  if (source.ino === target?.ino && source.dev === target.dev) throw new Error("they are the same file");
  copyFileSync(from, to);
  if (statSync(to).isFile()) chmodSync(to, source.mode & PERMISSION_BITS);
}

/** A failure deep in a tree has to say where it was. */
function naming<Result>(path: Buffer, act: () => Result): Result {
  try {
    return act();
  } catch (error) {
    throw new Error(`cannot copy '${path}': ${systemReason(error)}`);
  }
}

/** All that is in a folder, each folder before its contents. */
function* entriesIn(folder: Entry): Generator<Entry> {
  for (const name of naming(folder.source, () => readdirSync(folder.source, "buffer"))) {
    const source = Buffer.concat([folder.source, SEPARATOR, name]);
    const target = Buffer.concat([folder.target, SEPARATOR, name]);
    const entry = { source, target, stats: naming(source, () => lstatSync(source)) };
    yield entry;
    if (entry.stats.isDirectory()) yield* entriesIn(entry);
  }
}

function refuseSpecial({ source, stats }: Entry): void {
  if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) return;
  const kind = stats.isFIFO() ? "a named pipe" : "a socket or a device";
  throw new Error(`'${source}' is ${kind}, which cannot be copied. Nothing was copied`);
}

/** A link that is in the way would lead the copy out of the tree. */
function clearWay({ target, stats }: Entry): void {
  const present = statsOf(target, lstatSync);
  if (present && (present.isSymbolicLink() || stats.isSymbolicLink())) unlinkSync(target);
}

function copyEntries(root: Entry, contents: readonly Entry[]): void {
  // A new folder is private while it fills, and gets its mode last, since that may forbid writing.
  using modes = new DisposableStack();
  const copy = ({ source, target, stats }: Entry): void => {
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), target);
    else if (stats.isFile()) copyFile(source, target);
    else if (!statsOf(target)?.isDirectory()) {
      mkdirSync(target, 0o700);
      modes.defer(() => chmodSync(target, stats.mode & PERMISSION_BITS));
    }
  };
  copy(root);
  for (const entry of contents) {
    naming(entry.source, () => {
      clearWay(entry);
      copy(entry);
    });
  }
}

function isInside(path: string, folder: string): boolean {
  let existing = path;
  while (!statsOf(existing)) existing = dirname(existing);
  const spelled = (each: string): string => joinPaths(realpathSync.native(each, "buffer").toString("latin1"), "");
  return spelled(existing).startsWith(spelled(folder));
}

export function copyTree(from: string, to: string): void {
  const root = { source: Buffer.from(from), target: Buffer.from(to), stats: statSync(from) };
  if (isInside(to, from)) throw new Error("a folder cannot be copied into itself");
  const contents = [...entriesIn(root)];
  for (const entry of contents) refuseSpecial(entry);
  mkdirSync(dirname(to), { recursive: true });
  copyEntries(root, contents);
}
