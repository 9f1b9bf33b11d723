import { type Git, GitError, type GitOptions, WITHOUT_HOOKS } from "./git.ts";
import { listWorktrees } from "./worktrees.ts";

/** For questions that git answers "no" to with status 1. Any other failure is no answer, and must not pass for one. */
async function answer(git: Git, args: readonly string[]): Promise<string | undefined> {
  const result = await git.attempt(args);
  if (result.code === 0) return result.stdout.trim();
  if (result.code === 1 && !result.stderr) return undefined;
  throw new GitError(args, result);
}

/** For a name that COSAW made, where absence leads it to create or replace something. */
export function readRef(git: Git, ref: string): Promise<string | undefined> {
  return answer(git, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
}

/** For a name that anybody may have given. */
export function resolveCommit(git: Git, revision: string): Promise<string | undefined> {
  return git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`]);
}

export function branchTip(git: Git, branch: string): Promise<string | undefined> {
  return readRef(git, `refs/heads/${branch}`);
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
  return (await answer(git, ["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "");
}

export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  return (await answer(git, ["merge-base", "--is-ancestor", ancestor, descendant])) !== undefined;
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

/** The worktree in which a branch is checked out. */
export async function checkoutOf(git: Git, branch: string): Promise<Git | undefined> {
  // With a separate git folder, git lists that folder in place of the main checkout.
  if ((await currentBranch(git)) === branch) return git;
  const found = (await listWorktrees(git)).find((worktree) => worktree.branch === branch && !worktree.missing);
  return found && git.in(found.path);
}

/** Moves a branch forward, with its checkout if it has one. Returns git's objection if it would not. */
export async function fastForward(
  git: Git,
  branch: string,
  commit: string,
  { hooks = true, ...limits }: GitOptions & { hooks?: boolean } = {},
): Promise<string | undefined> {
  const checkout = await checkoutOf(git, branch);
  const result = checkout
    ? await checkout.attempt(
        [...(hooks ? [] : WITHOUT_HOOKS), "merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit],
        limits,
      )
    : await git.attempt([...LOCAL_FETCH, ".", `${commit}:refs/heads/${branch}`], limits);
  // By where the branch is: a post-merge hook can hang after it has moved, and a person can switch branch just before.
  if (await isAncestor(git, commit, `refs/heads/${branch}`)) return undefined;
  if (result.timedOut) return "git timed out.";
  if (result.code === 0) return "another branch was checked out meanwhile.";
  return result.stderr.trim() || `git ended with status ${result.code}.`;
}

const LOCAL_FETCH = ["fetch", "--no-write-fetch-head", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
