import { rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { listFolder, readText, unlessMissing } from "../files.ts";

/**
 * For a moment, `git worktree add` gives the new worktree a HEAD of zeros. While that lasts, every `git fetch` in the
 * repo fails, and if git is killed just then, it lasts for good.
 */

export const LOCK_REASON = "cosaw";

/** One that is younger may still be in the making. */
const DEAD_AFTER_MS = 2000;

function isHalfMade(entry: string): boolean {
  const head = join(entry, "HEAD");
  if (!/^0+$/.test(readText(head)?.trim() ?? "")) return false;
  const since = unlessMissing(() => statSync(head).mtimeMs) ?? Date.now();
  return Date.now() - since > DEAD_AFTER_MS && readText(join(entry, "locked"))?.trim() === LOCK_REASON;
}

/** Only COSAW's own. Nothing was ever checked out in them. */
export function removeHalfMadeWorktrees(gitDir: string): void {
  const entries = listFolder(join(gitDir, "worktrees")).map((name) => join(gitDir, "worktrees", name));
  for (const entry of entries.filter(isHalfMade)) {
    const link = readText(join(entry, "gitdir"))?.trim();
    const folder = link && dirname(resolve(entry, link));
    if (folder && listFolder(folder).join() === ".git") rmSync(folder, { recursive: true, force: true });
    rmSync(entry, { recursive: true, force: true });
  }
}
