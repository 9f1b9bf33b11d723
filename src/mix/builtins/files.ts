import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  type Stats,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, extname, isAbsolute } from "node:path";
import { unlessMissing } from "../../host/files.ts";
import { messageOf } from "../../host/refusal.ts";
import type { ScriptHost } from "../host.ts";
import { compareText, linesOf } from "../values/unicode.ts";
import { isTruthy, MixList, MixMap } from "../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "./builtin.ts";

/** Keeps a byte order mark, so that what `read_file` gives can be written back unchanged. */
const STRICT_UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Joins without normalising, since `..` after a symbolic link is for the system to resolve. */
export function joinPaths(base: string, path: string): string {
  if (base === "" || isAbsolute(path)) return path;
  return base.endsWith("/") ? base + path : `${base}/${path}`;
}

/** An empty path stays empty, and so names nothing rather than the script's folder. */
function locate(host: ScriptHost, path: string): string {
  return path && joinPaths(host.cwd, path);
}

/** Acts on the path that is the first argument, and turns the system's error into one that can be caught. */
function onPath<Result>(args: Arguments, host: ScriptHost, act: (path: string) => Result, path = args.text(0)): Result {
  try {
    return act(locate(host, path));
  } catch (error) {
    // The system's message ends by repeating the call and the path.
    throw args.error(`'${path}': ${messageOf(error).replace(/, \w+( '.*')?$/s, "")}`);
  }
}

export function readUtf8(args: Arguments, host: ScriptHost): string {
  return onPath(args, host, (path) => STRICT_UTF8.decode(readFileSync(path)));
}

function changing(required: number, change: (path: string, args: Arguments) => unknown): Builtin {
  return takes(required, (args, host) => {
    onPath(args, host, (path) => change(path, args));
    return null;
  });
}

function statsOf(path: string, read: (path: string) => Stats = statSync): Stats | undefined {
  try {
    return read(path);
  } catch {
    return undefined;
  }
}

function testing(test: (stats: Stats) => boolean): Builtin {
  return takes(1, (args, host) => {
    const stats = statsOf(locate(host, args.text(0)));
    return stats !== undefined && test(stats);
  });
}

function glob(args: Arguments, host: ScriptHost): MixList {
  // Only `*`, `?` and `**` are special in Mix.
  const pattern = new Bun.Glob(args.text(0).replace(/[[\]{}!\\]/g, "\\$&"));
  // Under `**`, a link could lead round in a circle.
  const options = { cwd: host.cwd, onlyFiles: false, followSymlinks: !args.text(0).includes("**") };
  const paths = onPath(args, host, () => unlessMissing(() => [...pattern.scanSync(options)]));
  return new MixList(paths?.sort(compareText));
}

const BUILTINS: BuiltinTable = {
  read_file: takes(1, readUtf8),
  read_lines: takes(1, (args, host) => new MixList(linesOf(readUtf8(args, host).replace(/^\uFEFF/, "")))),
  write_file: takes(2, (args, host) => {
    if (typeof args.value(1) !== "string") throw args.mismatch(1, "a string (see json_encode and to_string)");
    onPath(args, host, (path) => writeFileSync(path, args.text(1)));
    return null;
  }),
  append_file: changing(2, (path, args) => appendFileSync(path, args.text(1))),
  exists: takes(1, (args, host) => {
    const { follow_symlinks = true } = args.options(1, ["follow_symlinks"]);
    return statsOf(locate(host, args.text(0)), isTruthy(follow_symlinks) ? statSync : lstatSync) !== undefined;
  }),
  is_file: testing((stats) => stats.isFile()),
  is_dir: testing((stats) => stats.isDirectory()),
  ls: takes(0, (args, host) => {
    const names = onPath(args, host, (path) => readdirSync(path), args.optionalText(0) ?? ".");
    return new MixList(names.sort(compareText));
  }),
  glob: takes(1, glob),
  mkdir: takes(1, (args, host) => {
    const { parents = true } = args.options(1, ["parents"]);
    onPath(args, host, (path) => mkdirSync(path, { recursive: isTruthy(parents) }));
    return null;
  }),
  remove: changing(1, (path) => unlessMissing(() => unlinkSync(path))),
  basename: takes(1, (args) => basename(args.text(0))),
  dirname: takes(1, (args) => dirname(args.text(0))),
  extname: takes(1, (args) => extname(args.text(0))),
  path_join: takes(2, (args) => joinPaths(args.text(0), args.text(1))),
};

const TAKE_OPTIONS = ["exists", "mkdir"];

/** A function ignores extra arguments, but a script that gives options counts on them. */
function refusingOptions(builtin: Builtin): Builtin {
  if (!("run" in builtin)) return builtin;
  return takes(builtin.required, (args, host) => {
    const last = args.values.length - 1;
    if (last >= builtin.required && args.value(last) instanceof MixMap) args.options(last, []);
    return builtin.run(args, host);
  });
}

export const FILES: BuiltinTable = Object.fromEntries(
  Object.entries(BUILTINS).map(([name, builtin]) => [
    name,
    TAKE_OPTIONS.includes(name) ? builtin : refusingOptions(builtin),
  ]),
);
