import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { readText } from "../host/files.ts";

export function nearestHolding(name: string, folder: string): string | undefined {
  if (existsSync(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : nearestHolding(name, dirname(folder));
}

export function gitRootOf(folder: string): string | undefined {
  return nearestHolding(".git", folder);
}

/** A linked worktree is the same project as its main checkout, where what is learned in it belongs. */
export function inMainCheckout(folder: string): string {
  const top = gitRootOf(folder);
  if (!top || !statSync(join(top, ".git")).isFile()) return folder;
  const gitFolder = readText(join(top, ".git"))?.match(/^gitdir: (.+)/)?.[1];
  const toCommon = gitFolder && readText(resolve(top, gitFolder, "commondir"))?.trim();
  const common = toCommon && resolve(top, gitFolder, toCommon);
  return common && basename(common) === ".git" ? join(dirname(common), relative(top, folder)) : folder;
}
