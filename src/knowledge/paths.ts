import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { unlessMissing } from "../host/files.ts";

export function realPath(path: string): string {
  return unlessMissing(() => realpathSync(path)) ?? resolve(path);
}

/** No shell has been over a path that comes from a tool call or a settings file. */
export function expandHome(path: string, home: string): string {
  return /^~(\/|$)/.test(path) ? join(home, path.slice(1)) : path;
}
