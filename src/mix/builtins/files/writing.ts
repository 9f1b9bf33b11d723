import {
  appendFileSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { copyAccessList } from "../../../host/access-lists.ts";
import { errnoOf } from "../../../host/refusal.ts";
import { MixError } from "../../error.ts";
import { joinPaths, resolvePath, statsOf, systemReason } from "../../paths.ts";
import { MixBytes, MixMap } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, MANY } from "../builtin.ts";
import { changing, modeOf, openFile } from "./on-path.ts";

/** The text of a list or a map is seldom what a file is meant to hold. */
function contentOf(args: Arguments): Buffer {
  const value = args.value(1);
  if (typeof value === "string" || typeof value === "number" || value instanceof MixBytes) return args.content(1);
  throw args.mismatch(1, "a string or bytes (see json_encode and to_string)");
}

function writeNew(path: string, args: Arguments): void {
  const mode = modeOf(args, args.value(2));
  using file = openFile(path, "wx", mode);
  writeFileSync(file.descriptor, args.content(1));
  // The umask has taken bits away, and a write clears setuid.
  fchmodSync(file.descriptor, mode);
}

/** The new file is another inode, which would otherwise belong to whoever wrote it. */
function inheritAccess(descriptor: number, target: string, old: Stats): void {
  const { uid, gid } = fstatSync(descriptor);
  if (uid !== old.uid || gid !== old.gid) fchownSync(descriptor, old.uid, old.gid);
  copyAccessList(target, descriptor);
}

function replaceFile(target: string, content: Buffer, mode: number | undefined, synced: boolean): void {
  const old = statsOf(target);
  const finalMode = mode ?? (old && old.mode & 0o7777);
  const name = `.${basename(target).slice(0, 50)}.mixtmp-${crypto.randomUUID()}`;
  const temporary = joinPaths(dirname(target), name);
  using file = openFile(temporary, "wx", finalMode === undefined ? 0o666 : 0o600);
  try {
    writeFileSync(file.descriptor, content);
    if (old) inheritAccess(file.descriptor, target, old);
    if (finalMode !== undefined) fchmodSync(file.descriptor, finalMode);
    if (synced) fsyncSync(file.descriptor);
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    if (errnoOf(error) !== "EBUSY") throw error;
    throw new MixError(`write_atomic: '${target}' is a mount point, and was not written`, "WRITE_NOT_ATOMIC");
  }
}

function syncFolder(target: string): void {
  try {
    using folder = openFile(dirname(target), "r");
    fsyncSync(folder.descriptor);
  } catch (error) {
    const message = `write_atomic: '${target}' was replaced, but its folder was not synced: ${systemReason(error)}`;
    throw new MixError(message, "WRITE_NOT_DURABLE", { details: MixMap.of({ replaced: true }) });
  }
}

function writeAtomic(path: string, args: Arguments): void {
  const content = contentOf(args);
  const options = args.options(2, ["durability", "mode", "max_bytes"]);
  const durability = options.choice("durability", ["none", "file", "full"]);
  const mode = options.has("mode") ? modeOf(args, options.value("mode"), "OPTION_INVALID") : undefined;
  const limit = options.count("max_bytes", MANY);
  if (content.length > limit)
    throw args.error(`${content.length} bytes is over max_bytes, ${limit}`, "WRITE_TOO_LARGE");
  const taken = statsOf(path, lstatSync) !== undefined;
  if (/(^|\/)$/.test(args.string(0)) || (taken && !statSync(path).isFile())) throw new Error("not a regular file");
  const target = taken ? resolvePath(path) : path;
  replaceFile(target, content, mode, durability !== "none");
  if (durability === "full") syncFolder(target);
}

export const WRITING: BuiltinTable = {
  write_file: changing(2, (path, args) => writeFileSync(path, contentOf(args))),
  append_file: changing(2, (path, args) => appendFileSync(path, args.content(1))),
  write_new: changing(3, writeNew),
  write_atomic: changing([2, 3], writeAtomic),
};
