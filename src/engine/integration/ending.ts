import { branchTip, deleteBranch, isAncestor } from "../../host/git/refs.ts";
import { branchOf, checkpointBranch, integrationBranch } from "../model/branches.ts";
import { allSettled, isMerged } from "../model/phases.ts";
import type { Outcome, WorkflowRecord } from "../model/workflow.ts";
import { standsFor, tasksOf } from "../model/workflow.ts";
import type { Runtime } from "../session/runtime.ts";
import type { Repo } from "../store/repo.ts";
import { WorkflowStore } from "../store/workflow-store.ts";
import { destinationOf } from "./destinations/index.ts";
import { undoInterruptedMove } from "./destinations/move-target.ts";
import { describeOutcome } from "./outcome.ts";
import { clearQueue } from "./queue/queue.ts";

/** Only branches whose every change is in the target. */
async function deleteLandedBranches({ git }: Runtime, record: WorkflowRecord): Promise<void> {
  // Feedback that needed no change has gated nothing.
  const landed = record.gated?.commit ?? (await branchTip(git, record.target));
  if (!landed || record.pull?.is_behind) return;
  for (const { session, state, merge } of tasksOf(record)) {
    const branch = branchOf(record, session);
    if (state.is === "merged" && (await branchTip(git, branch)) === merge?.work) await deleteBranch(git, branch);
  }
  const integration = await branchTip(git, integrationBranch(record.id));
  if (integration && (await isAncestor(git, integration, landed))) {
    await deleteBranch(git, integrationBranch(record.id));
  }
  const everythingLanded = record.phases.every(isMerged);
  const holdsRecord = record.config.record === "commit" && record.gated && !record.gated.without_record;
  if (holdsRecord && everythingLanded) await deleteBranch(git, checkpointBranch(record.id));
}

/** A landing can be cut off just after it moved the target. The workflow has then merged, whatever else was asked. */
async function hasLanded(runtime: Runtime, record: WorkflowRecord): Promise<boolean> {
  const { git } = runtime;
  const { gated } = record;
  if (gated?.way !== "merge" || !standsFor(gated, await branchTip(git, integrationBranch(record.id)))) return false;
  return allSettled(record) && destinationOf(runtime).holds(gated.commit);
}

/** To undo an undo brings the work back, and so on down the line. */
function noteUndoing(repo: Repo, { id, undoes }: WorkflowRecord, holds = true): void {
  const undone = undoes === undefined ? undefined : new WorkflowStore(repo, undoes);
  if (undone?.exists()) noteUndoing(repo, undone.apply({ type: "undone", by: holds ? id : undefined }), !holds);
}

export async function finish(runtime: Runtime): Promise<void> {
  const { store, git } = runtime;
  await clearQueue(runtime);
  await undoInterruptedMove(git, store.localPath("checkout.json"));
  const record = store.read();
  if (record.state.is !== "ending") return;
  const isLate = record.state.outcome.status !== "merged" && (await hasLanded(runtime, record));
  const outcome: Outcome = isLate ? { status: "merged", reason: record.gated?.notes?.join(" ") } : record.state.outcome;
  if (isLate) store.apply({ type: "ending_began", outcome });
  const described = await describeOutcome(git, record, outcome);
  if (outcome.status === "merged") await deleteLandedBranches(runtime, record);
  if (outcome.status === "merged") noteUndoing(store.repo, record);
  store.apply({ type: "ended", outcome: described });
}
