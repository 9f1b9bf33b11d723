import { commitTree, mergeTrees } from "../../host/git/commits.ts";
import { branchTip, fastForward, isAncestor, setBranch, treeOfCommit } from "../../host/git/refs.ts";
import { integrationBranch } from "../model/branches.ts";
import { listed } from "../session/prompts/send-backs.ts";
import type { Runtime } from "../session/runtime.ts";
import { fetchBranch, pushRemoteOf, targetTip } from "./destinations/upstream.ts";
import { commitForHistory, NeedsPerson } from "./queue/commit.ts";

/** Merges a commit into the integration branch, unless it conflicts. Returns the files in which it does. */
async function mergeIn(runtime: Runtime, commit: string, message: string): Promise<string[]> {
  const { git, store } = runtime;
  const branch = integrationBranch(store.id);
  const tip = await branchTip(git, branch);
  if (!tip || (await isAncestor(git, commit, tip))) return [];
  if (await isAncestor(git, tip, commit)) {
    await fastForward(git, branch, commit);
    return [];
  }
  const { tree, conflicts } = await mergeTrees(git, tip, commit);
  if (conflicts.length === 0) {
    await fastForward(git, branch, await commitForHistory(runtime, { tree, parents: [tip, commit], message }));
  }
  return conflicts;
}

/** Where the pull request's branch is, with whatever others have pushed to it. */
export async function pushedTip({ git, store }: Runtime): Promise<string | undefined> {
  const { pr_url, target, id } = store.read();
  return pr_url && (await fetchBranch(git, await pushRemoteOf(git, target), integrationBranch(id))).tip;
}

/** Puts what the workflow has done since `known` on top of a branch that was rewritten, so that nothing dropped comes back. */
async function transplant(runtime: Runtime, known: string, theirs: string, ours: string): Promise<void> {
  const { git, store } = runtime;
  const rewrite = await commitTree(git, { tree: `${theirs}^{tree}`, parents: [known], message: "Rewrite" });
  const { tree, conflicts } = await mergeTrees(git, ours, rewrite);
  const branch = integrationBranch(store.id);
  if (conflicts.length > 0) {
    throw new NeedsPerson(
      `Somebody has rewritten the pull request's branch, and the new work conflicts with that in ${listed(conflicts)}. Nothing was pushed. Rebase the local ${branch} onto it`,
    );
  }
  const addsNothing = tree === (await treeOfCommit(git, theirs));
  const message = "Carry the latest work over to the rewritten branch";
  await setBranch(
    git,
    branch,
    addsNothing ? theirs : await commitForHistory(runtime, { tree, parents: [theirs], message }),
  );
}

/** Has the integration branch build on the pull request's. Returns the files in which a merge of the two conflicts. */
export async function takeInPushed(runtime: Runtime, theirs: string): Promise<string[]> {
  const { git, store } = runtime;
  const { pushed_tip: known, id } = store.read();
  const ours = await branchTip(git, integrationBranch(id));
  const holdsKnown = (commit: string | undefined) =>
    known && commit && isAncestor(git, known, commit).catch(() => false);
  if (known && ours && (await holdsKnown(ours)) && !(await holdsKnown(theirs)))
    await transplant(runtime, known, theirs, ours);
  const conflicts = await mergeIn(runtime, theirs, "Merge the pull request's branch");
  store.apply({ type: "pushed_branch_seen", tip: theirs });
  return conflicts;
}

/**
 * Brings in what people have done meanwhile: a fix on the target, or a reviewer's commits on the pull request. A
 * conflict is left for landing, which starts a repair.
 */
export async function catchUp(runtime: Runtime): Promise<void> {
  const record = runtime.store.read();
  const reviewed = await pushedTip(runtime);
  if (reviewed) await takeInPushed(runtime, reviewed);
  await mergeIn(runtime, await targetTip(runtime.git, record), `Merge ${record.target} into workflow ${record.id}`);
}
