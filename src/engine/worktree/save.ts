import { existsSync } from "node:fs";
import { join } from "node:path";
import { commitTree } from "../../host/git/commits.ts";
import type { Git } from "../../host/git/git.ts";
import { branchTip, isAncestor, resolveCommit, treeOfCommit } from "../../host/git/refs.ts";
import { treeOfWorktree } from "../../host/git/trees.ts";

const SAVED_MESSAGE = "Save unfinished work\n\nCosaw-Saved: true";

/**
 * A commit that holds all of a worktree, and all that its branch held. It is made with a temporary index and
 * `commit-tree`, so no hook, signing prompt or lock can stop it, and an agent at work is not disturbed.
 */
export async function commitUnfinished(worktree: Git, branch: string, leaveOut: readonly string[]): Promise<string> {
  const [tree, head, merging, tip] = await Promise.all([
    treeOfWorktree(worktree, leaveOut),
    worktree.run(["rev-parse", "HEAD"]),
    resolveCommit(worktree, "MERGE_HEAD"),
    branchTip(worktree, branch),
  ]);
  // An agent that has wandered off its branch may have left commits on both.
  const left = tip && tip !== head && !(await isAncestor(worktree, tip, head)) ? tip : undefined;
  const parents = [head, merging, left].filter((parent) => parent !== undefined);
  if (parents.length === 1 && tree === (await treeOfCommit(worktree, head))) return head;
  return commitTree(worktree, { tree, parents, message: SAVED_MESSAGE });
}

/** Turns a saved commit back into uncommitted work, so that what lands has been through the hooks and is signed. */
export async function reopenUnfinished(worktree: Git): Promise<void> {
  const [parents = "", ...message] = (
    await worktree.run(["log", "-1", "--no-show-signature", "--format=%P%n%B"])
  ).split("\n");
  if (message.join("\n").trim() === SAVED_MESSAGE && !parents.includes(" ")) {
    await worktree.run(["reset", "--quiet", "--soft", "HEAD^"]);
  }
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
