import { realpathSync, type Stats, statSync } from "node:fs";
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

export function realPath(path: string): string | undefined {
  try {
    return path ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}

export function statsOf(path: string, read: (path: string) => Stats = statSync): Stats | undefined {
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
