import { rm } from "node:fs/promises";
import type { Git, GitOptions } from "./git.ts";

export interface Worktree {
  path: string;
  branch?: string;
  /** Its folder is gone, or is on a host or in a container that this one cannot see. */
  missing: boolean;
}

/** The main checkout comes first. */
export async function listWorktrees(git: Git): Promise<Worktree[]> {
  const listing = await git.run(["worktree", "list", "--porcelain", "-z"]);
  return listing.split("\0\0").flatMap((entry) => {
    const lines = entry.split("\0");
    const field = (key: string): string | undefined => lines.find((line) => line.startsWith(key))?.slice(key.length);
    const path = field("worktree ");
    return path ? [{ path, branch: field("branch refs/heads/"), missing: field("prunable") !== undefined }] : [];
  });
}

export type WorktreeStart = { branch: string; createAt?: string } | { detachedAt: string };

/** Locked, so that a `git worktree prune` by someone who cannot see the folder leaves it alone. */
export async function addWorktree(git: Git, path: string, start: WorktreeStart, limits?: GitOptions): Promise<void> {
  const add = ["worktree", "add", "--quiet", "--lock", "--reason=cosaw"];
  if ("detachedAt" in start) await git.run([...add, "--detach", path, start.detachedAt], limits);
  // Tracking would write .git/config, whose lock concurrent adds then fight over.
  else if (start.createAt) await git.run([...add, "--no-track", "-b", start.branch, path, start.createAt], limits);
  else await git.run([...add, path, start.branch], limits);
}

/** Removes this one worktree in whatever state it is in. The caller has saved what it held. */
export async function removeWorktree(git: Git, path: string): Promise<void> {
  const remove = ["worktree", "remove", "--force", "--force", path];
  if ((await git.attempt(remove)).code === 0) return;
  // Git declines a half-made worktree until its folder is gone.
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  await git.attempt(remove);
}
