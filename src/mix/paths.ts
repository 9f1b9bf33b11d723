import { isUtf8 } from "node:buffer";
import { type PathLike, realpathSync, type Stats, statSync } from "node:fs";
import { constants } from "node:os";
import { isAbsolute } from "node:path";
import { getSystemErrorMessage } from "node:util";
import { errnoOf, messageOf } from "../host/refusal.ts";
import type { ScriptHost } from "./host.ts";

/** Joins without normalising, since `..` after a symbolic link is for the system to resolve. */
export function joinPaths(base: string, path: string): string {
  if (base === "" || isAbsolute(path)) return path;
  return base.endsWith("/") ? base + path : `${base}/${path}`;
}

/** An empty path stays empty, and so names nothing rather than the script's folder. */
export function locate({ cwd }: Pick<ScriptHost, "cwd">, path: string): string {
  return path && joinPaths(cwd, path);
}

/** Throws for a result that is not UTF-8, since no string could name that file. */
export function resolvePath(path: string): string {
  const resolved = realpathSync.native(path, "buffer");
  if (isUtf8(resolved)) return resolved.toString();
  throw new Error("it leads to a path that is not UTF-8");
}

export function realPath(path: string): string | undefined {
  try {
    return path ? resolvePath(path) : undefined;
  } catch {
    return undefined;
  }
}

export function statsOf(path: PathLike, read: (path: PathLike) => Stats = statSync): Stats | undefined {
  try {
    return read(path);
  } catch {
    return undefined;
  }
}

const ERRNO_NUMBERS: Partial<Record<string, number>> = constants.errno;

/** Why a system call failed. Scripts tell one cause from another by the `(os error N)` at the end. */
export function systemReason(error: unknown): string {
  const name = errnoOf(error) ?? "";
  const number = ERRNO_NUMBERS[name];
  if (number === undefined) return messageOf(error);
  const words = getSystemErrorMessage(-number).replace(/^./, (first) => first.toUpperCase());
  return `${name}: ${words} (os error ${number})`;
}
