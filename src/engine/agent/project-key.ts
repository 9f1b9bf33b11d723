import { realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readText } from "../../host/files.ts";

/** The name under which Claude Code keeps its settings, trust among them, for every linked worktree of a repo. */
export function keyOfWorktrees(gitDir: string): string {
  const name = basename(gitDir);
  if (name === ".git") return dirname(gitDir);
  const looksLikeGit = name.endsWith(".git") || name === ".bare" || gitDir.includes("/.git/");
  return looksLikeGit ? gitDir : `worktrees:${gitDir}`;
}

/** The same for a Claude Code that is started in this checkout, which may be a linked worktree or the main one. */
export function keyOfCheckout(checkout: string): string {
  const link = join(checkout, ".git");
  const named = statSync(link, { throwIfNoEntry: false })?.isFile() && readText(link)?.match(/^gitdir: (.+)$/m)?.[1];
  const common = named && readText(resolve(checkout, named, "commondir"))?.trim();
  return named && common ? keyOfWorktrees(realpathSync(resolve(checkout, named, common))) : checkout;
}
