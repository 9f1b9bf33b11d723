import type { Git, GitOptions } from "./git.ts";
import { listWorktrees } from "./worktrees.ts";

export function resolveCommit(git: Git, revision: string): Promise<string | undefined> {
  return git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`]);
}

export function branchTip(git: Git, branch: string): Promise<string | undefined> {
  return resolveCommit(git, `refs/heads/${branch}`);
}

export async function requireBranchTip(git: Git, branch: string): Promise<string> {
  const tip = await branchTip(git, branch);
  if (!tip) throw new Error(`The branch ${branch} no longer exists.`);
  return tip;
}

export function treeOfCommit(git: Git, commit: string): Promise<string> {
  return git.run(["rev-parse", `${commit}^{tree}`]);
}

export async function currentBranch(git: Git): Promise<string | undefined> {
  return (await git.ask(["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "");
}

export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  return (await git.ask(["merge-base", "--is-ancestor", ancestor, descendant])) !== undefined;
}

/** Only for a branch of ours: under a person's checkout, their next commit would undo the move. */
export async function setBranch(git: Git, branch: string, commit: string): Promise<void> {
  await git.run(["update-ref", `refs/heads/${branch}`, commit]);
}

/** Git itself declines if the branch is checked out. */
export async function deleteBranch(git: Git, branch: string): Promise<void> {
  await git.attempt(["branch", "--delete", "--force", branch]);
}

export async function listRefs(git: Git, ...patterns: string[]): Promise<string[]> {
  const refs = await git.run(["for-each-ref", "--sort=-committerdate", "--format=%(refname)", ...patterns]);
  return refs.split("\n").filter(Boolean);
}

/** Moves a branch forward, with its checkout if it has one. Returns git's objection if it would not. */
export async function fastForward(
  git: Git,
  branch: string,
  commit: string,
  limits?: GitOptions,
): Promise<string | undefined> {
  const checkout = (await listWorktrees(git)).find((worktree) => worktree.branch === branch && !worktree.missing);
  const result = checkout
    ? await git
        .in(checkout.path)
        .attempt(["merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit], limits)
    : await git.attempt([...LOCAL_FETCH, ".", `${commit}:refs/heads/${branch}`], limits);
  // By where the branch is: a post-merge hook can hang after it has moved, and a person can switch branch just before.
  if (await isAncestor(git, commit, `refs/heads/${branch}`)) return undefined;
  return result.timedOut ? "git timed out." : result.stderr.trim() || "another branch was checked out meanwhile.";
}

const LOCAL_FETCH = ["fetch", "--no-write-fetch-head", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
