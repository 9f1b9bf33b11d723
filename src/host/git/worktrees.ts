import { existsSync } from "node:fs";
import { rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import type { Git, GitOptions } from "./git.ts";
import { LOCK_REASON } from "./half-made.ts";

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

/** A worktree would otherwise inherit a sparse checkout's cone, and might keep no log of where its HEAD has been. */
const FULL_AND_LOGGED = ["-c", "core.sparseCheckout=false", "-c", "core.logAllRefUpdates=true"];

function startArguments(path: string, start: WorktreeStart): string[] {
  if ("detachedAt" in start) return ["--detach", path, start.detachedAt];
  // Tracking would write .git/config, whose lock concurrent adds then fight over.
  return start.createAt ? ["--no-track", "-b", start.branch, path, start.createAt] : [path, start.branch];
}

export interface NewWorktree extends GitOptions {
  /** The repo's common git folder. */
  gitDir?: string;
}

/** Locked, so that a `git worktree prune` by someone who cannot see the folder leaves it alone. */
export async function addWorktree(
  git: Git,
  path: string,
  start: WorktreeStart,
  { gitDir = join(git.folder, ".git"), ...limits }: NewWorktree = {},
): Promise<void> {
  const add = [...FULL_AND_LOGGED, "worktree", "add", "--quiet", "--lock", `--reason=${LOCK_REASON}`];
  const keys = join(gitDir, "git-crypt");
  if (!existsSync(keys)) {
    await git.run([...add, ...startArguments(path, start)], limits);
    return;
  }
  // git-crypt looks for its keys in the worktree's own git folder, and needs them for the first checkout.
  await git.run([...add, "--no-checkout", ...startArguments(path, start)], limits);
  const worktree = git.in(path);
  await symlink(keys, join(await worktree.run(["rev-parse", "--absolute-git-dir"]), "git-crypt"));
  await worktree.run([...FULL_AND_LOGGED, "checkout", "--quiet", "--force"], limits);
}

/** Removes this one worktree in whatever state it is in. The caller has saved what it held. */
export async function removeWorktree(git: Git, path: string): Promise<void> {
  const remove = ["worktree", "remove", "--force", "--force", path];
  if ((await git.attempt(remove)).code === 0) return;
  // Git declines a half-made worktree until its folder is gone.
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  await git.attempt(remove);
}
