import { accessSync, constants, lstatSync, readlinkSync, type Stats, statSync } from "node:fs";
import type { ScriptHost } from "../../host.ts";
import { locate, realPath, statsOf } from "../../paths.ts";
import { decodeUtf8 } from "../../values/unicode.ts";
import { MixMap } from "../../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "../builtin.ts";
import { onPath } from "./on-path.ts";

const PERMISSIONS: Record<string, number> = {
  r: constants.R_OK,
  w: constants.W_OK,
  x: constants.X_OK,
  f: constants.F_OK,
};
const NANOSECONDS = 1_000_000_000n;

function follows(args: Arguments): boolean {
  return args.options(1, ["follow_symlinks"]).flag("follow_symlinks", true);
}

function testing(test: (stats: Stats) => boolean): Builtin {
  return takes(1, (args, host) => {
    const stats = statsOf(locate(host, args.text(0)));
    return stats !== undefined && test(stats);
  });
}

function access(args: Arguments, host: ScriptHost): boolean {
  const letters = [...args.string(1)];
  if (!/^[rwxf]+$/.test(args.string(1)) || new Set(letters).size < letters.length) {
    throw args.error(`the mode is some of r, w, x and f, each once, not '${args.string(1)}'`);
  }
  if (args.text(0).includes("\0")) throw args.error("a path cannot hold a NUL");
  const wanted = letters.reduce((mask, letter) => mask | (PERMISSIONS[letter] ?? 0), 0);
  try {
    accessSync(locate(host, args.text(0)), wanted);
    return true;
  } catch {
    return false;
  }
}

/** A number cannot hold a time in nanoseconds exactly, so it comes as seconds and the rest. */
function splitTime(time: bigint): [number, number] {
  const rest = ((time % NANOSECONDS) + NANOSECONDS) % NANOSECONDS;
  return [Number((time - rest) / NANOSECONDS), Number(rest)];
}

function describe(path: string, follow: boolean): MixMap {
  const own = lstatSync(path, { bigint: true });
  const stats = follow ? statSync(path, { bigint: true }) : own;
  const [ctime, ctime_nsec] = splitTime(stats.ctimeNs);
  const [mtime, mtime_nsec] = splitTime(stats.mtimeNs);
  const [atime, atime_nsec] = splitTime(stats.atimeNs);
  return MixMap.of({
    uid: Number(stats.uid),
    gid: Number(stats.gid),
    nlink: Number(stats.nlink),
    size: Number(stats.size),
    mode: Number(stats.mode),
    perm: Number(stats.mode) & 0o7777,
    ino: String(stats.ino),
    dev: String(stats.dev),
    ctime,
    mtime,
    atime,
    ctime_nsec,
    mtime_nsec,
    atime_nsec,
    is_file: stats.isFile(),
    is_dir: stats.isDirectory(),
    is_symlink: own.isSymbolicLink(),
  });
}

export const INSPECTING: BuiltinTable = {
  exists: takes(
    [1, 2],
    (args, host) => statsOf(locate(host, args.text(0)), follows(args) ? statSync : lstatSync) !== undefined,
  ),
  is_file: testing((stats) => stats.isFile()),
  is_dir: testing((stats) => stats.isDirectory()),
  access: takes(2, access),
  stat: takes([1, 2], (args, host) => onPath(args, host, (path) => describe(path, follows(args)))),
  realpath: takes(1, (args, host) => realPath(locate(host, args.text(0))) ?? null),
  read_link: takes(1, (args, host) => onPath(args, host, (path) => decodeUtf8(readlinkSync(path, "buffer")))),
};
