import { mergeTrees } from "../../host/git/commits.ts";
import { branchTip, fastForward, isAncestor } from "../../host/git/refs.ts";
import { integrationBranch } from "../model/branches.ts";
import type { Runtime } from "../session/runtime.ts";
import { fetchBranch, pushRemoteOf, targetTip } from "./destinations/upstream.ts";
import { commitForHistory } from "./queue/commit.ts";

/** Merges a commit into the integration branch, unless it conflicts. Returns the files in which it does. */
export async function mergeIn(runtime: Runtime, commit: string, message: string): Promise<string[]> {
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

/**
 * Brings in what people have done meanwhile: a fix on the target, or a reviewer's commits on the pull request. A
 * conflict is left for landing, which starts a repair.
 */
export async function catchUp(runtime: Runtime): Promise<void> {
  const record = runtime.store.read();
  const reviewed = await pushedTip(runtime);
  if (reviewed) await mergeIn(runtime, reviewed, "Merge the pull request's branch");
  await mergeIn(runtime, await targetTip(runtime.git, record), `Merge ${record.target} into workflow ${record.id}`);
}
