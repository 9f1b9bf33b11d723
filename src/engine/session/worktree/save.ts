import { existsSync } from "node:fs";
import { join } from "node:path";
import { commitTree, mergeTrees } from "../../../host/git/commits.ts";
import type { Git } from "../../../host/git/git.ts";
import { branchTip, isAncestor, readRef, setBranch, treeOfCommit } from "../../../host/git/refs.ts";
import { type LeaveOut, treeOfWorktree } from "../../../host/git/trees.ts";

export const SAVED_MESSAGE = "Save unfinished work\n\nCosaw-Saved: true";

/**
 * A commit that holds all of a worktree, and all that its branch held. It is made with a temporary index and
 * `commit-tree`, so no hook, signing prompt or lock can stop it, and an agent at work is not disturbed.
 */
export async function commitUnfinished(worktree: Git, branch: string, leaveOut?: LeaveOut): Promise<string> {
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

/** Submodules and nested repos with work that exists nowhere else: the outer repo's commits cannot hold it. */
export async function unsavedSubmodules(worktree: Git, saved: string, base: string): Promise<string[]> {
  const entries = await worktree.fields(["ls-tree", "-r", "-d", "-z", saved]);
  const paths = entries
    .filter((entry) => entry.startsWith("160000"))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const unsaved: string[] = [];
  for (const path of paths.filter((each) => existsSync(join(worktree.folder, each, ".git")))) {
    const inner = worktree.in(join(worktree.folder, path));
    const pinned = await worktree.ask(["rev-parse", "--verify", "--quiet", `${base}:${path}`]);
    const elsewhere = ["--not", "--remotes", "--tags", ...(pinned ? [pinned] : [])];
    const [changes, commits] = await Promise.all([
      inner.run(["status", "--porcelain"]),
      inner.run(["rev-list", "-1", "--ignore-missing", "--all", ...elsewhere]),
    ]);
    if (changes || commits) unsaved.push(path);
  }
  return unsaved;
}
