import { realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readText } from "../../../host/files.ts";

/** The names under which Claude Code keeps what it knows of a project. Linked worktrees share one. */

function commonDirOfLinked(checkout: string): string | undefined {
  const link = join(checkout, ".git");
  if (!statSync(link, { throwIfNoEntry: false })?.isFile()) return undefined;
  const own = resolve(checkout, readText(link)?.match(/^gitdir: (.+)$/m)?.[1] ?? ".");
  const common = readText(join(own, "commondir"))?.trim();
  return common && realpathSync(resolve(own, common));
}

function sharedKey(gitDir: string): string {
  return basename(gitDir) === ".git" ? dirname(gitDir) : gitDir;
}

/** For the MCP servers of a Claude Code that is started in this checkout. */
export function settingsKey(checkout: string): string {
  const gitDir = commonDirOfLinked(checkout);
  return gitDir ? sharedKey(gitDir) : checkout;
}

/** Trust has a key of its own where the git folder's name could be any folder's. */
export function trustKeyOfWorktrees(gitDir: string): string {
  const looksLikeGit = gitDir.endsWith(".git") || basename(gitDir) === ".bare" || gitDir.includes("/.git/");
  return looksLikeGit ? sharedKey(gitDir) : `worktrees:${gitDir}`;
}

export function trustKeyOfCheckout(checkout: string): string {
  const gitDir = commonDirOfLinked(checkout);
  return gitDir ? trustKeyOfWorktrees(gitDir) : checkout;
}
