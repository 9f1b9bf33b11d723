import { commitTree, mergeTrees } from "../../../host/git/commits.ts";
import type { Git } from "../../../host/git/git.ts";
import { branchTip, isAncestor, readRef, setBranch, treeOfCommit } from "../../../host/git/refs.ts";
import { type LeaveOut, treeOfWorktree } from "../../../host/git/trees.ts";

/** A ref of the whole repo's, which holds what a worktree's branch cannot. */
export interface Keep {
  repo: Git;
  ref: string;
}

export const SAVED_MESSAGE = "Save unfinished work\n\nCosaw-Saved: true";

async function commitAll(worktree: Git, branch: string, leaveOut?: LeaveOut): Promise<string> {
  const [tree, head, merging, tip] = await Promise.all([
    treeOfWorktree(worktree, leaveOut),
    worktree.run(["rev-parse", "HEAD"]),
    readRef(worktree, "MERGE_HEAD"),
    branchTip(worktree, branch),
  ]);
  const parents = merging ? [head, merging] : [head];
  const isClean = !merging && tree === (await treeOfCommit(worktree, head));
  const saved = isClean ? head : await commitTree(worktree, { tree, parents, message: SAVED_MESSAGE });
  if (!tip || tip === head || (await isAncestor(worktree, tip, head))) return saved;
  // The agent has wandered off its branch, and the work is what it did in both places.
  if (await isAncestor(worktree, saved, tip)) return tip;
  const both = await mergeTrees(worktree, tip, saved).catch(() => ({ tree }));
  return commitTree(worktree, { tree: both.tree, parents: [tip, saved], message: SAVED_MESSAGE });
}

/**
 * A commit that holds all of a worktree, and all that its branch held. It is made with a temporary index and
 * `commit-tree`, so no hook, signing prompt or lock can stop it, and an agent at work is not disturbed.
 */
export async function commitUnfinished(worktree: Git, branch: string, leaveOut?: LeaveOut): Promise<string> {
  return worktree.share(await commitAll(worktree, branch, leaveOut));
}

/** HEAD and its parents, if it is a commit that only saved unfinished work. */
export async function savedHead(worktree: Git): Promise<{ commit: string; parents: string[] } | undefined> {
  const log = await worktree.run(["log", "-1", "--no-show-signature", "--format=%H %P%n%B"]);
  const [line = "", ...message] = log.split("\n");
  const [commit = "", ...parents] = line.split(" ");
  return message.join("\n").trim() === SAVED_MESSAGE ? { commit, parents } : undefined;
}

/**
 * Turns a saved commit back into uncommitted work, so that what lands has been through the hooks and is signed. Another
 * ref takes the commit first, so the work is never only in the worktree.
 */
export async function reopenUnfinished(worktree: Git, holder: string): Promise<void> {
  const saved = await savedHead(worktree);
  if (saved?.parents.length !== 1) return;
  await worktree.run(["update-ref", holder, saved.commit]);
  await worktree.run(["update-ref", "-m", "cosaw: reopen saved work", "HEAD", "HEAD^"]);
}

/** For a worktree that was deleted while it held reopened work: puts that work back on its branch. */
export async function restoreReopened(git: Git, branch: string, holder: string): Promise<void> {
  const held = await readRef(git, holder);
  const tip = held && (await branchTip(git, branch));
  if (held && (!tip || (await isAncestor(git, tip, held)))) await setBranch(git, branch, held);
}
