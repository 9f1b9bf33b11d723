import { branchTip, deleteBranch, isAncestor } from "../../host/git/refs.ts";
import { amend } from "../model/amend.ts";
import { allSettled } from "../model/phases.ts";
import type { Runtime } from "../session/runtime.ts";
import {
  branchOf,
  checkpointBranch,
  type Ending,
  endTask,
  integrationBranch,
  now,
  tasksOf,
  type WorkflowRecord,
} from "../store/record.ts";
import { undoInterruptedMove } from "./landing/move-target.ts";
import { describeEnding } from "./outcome.ts";
import { removeScratch } from "./queue/scratch.ts";

/** Marks every session for closing. The status changes only once they are closed, so an ended workflow has no process. */
export function beginEnding(record: WorkflowRecord, ending: Ending): void {
  const succeeded = ending.status === "merged" || ending.status === "ready";
  for (const task of tasksOf(record)) {
    if (task.stage !== "starting" && task.stage !== "live" && task.stage !== "merging") continue;
    if (task === record.main && succeeded) {
      amend(task, { stage: "complete", status: "complete", reason: undefined, ended_at: now() });
    } else endTask(task, "cancelled", ending.status === "failed" ? "Its workflow failed." : undefined);
  }
  amend(record, { ending, halt: undefined, land_requested: undefined, unseen_repair: undefined });
}

/** Only branches whose every change is in the target. */
async function deleteLandedBranches({ git }: Runtime, record: WorkflowRecord): Promise<void> {
  const landed = record.gated?.commit;
  if (!landed) return;
  for (const { session, stage, merge } of tasksOf(record)) {
    const branch = branchOf(record, session);
    if (stage === "merged" && (await branchTip(git, branch)) === merge?.work) await deleteBranch(git, branch);
  }
  const integration = await branchTip(git, integrationBranch(record.id));
  if (integration && (await isAncestor(git, integration, landed))) {
    await deleteBranch(git, integrationBranch(record.id));
  }
  const everythingLanded = record.phases.every(({ task }) => task?.stage === "merged");
  const holdsRecord = record.config.record === "commit" && !record.gated?.without_record;
  if (holdsRecord && everythingLanded) await deleteBranch(git, checkpointBranch(record.id));
}

/** A landing can be cut off just after it moved the target. The workflow has then merged, whatever else was asked. */
async function hasLanded({ git }: Runtime, record: WorkflowRecord): Promise<boolean> {
  const { gated, target } = record;
  if (gated?.way !== "merge" || (await branchTip(git, integrationBranch(record.id))) !== gated.commit) return false;
  const tip = await branchTip(git, target);
  return tip !== undefined && allSettled(record) && isAncestor(git, gated.commit, tip);
}

export async function finish(runtime: Runtime): Promise<void> {
  const { store, git } = runtime;
  await removeScratch(runtime);
  await undoInterruptedMove(git, store.localPath("checkout.json"));
  const record = store.read();
  if (!record.ending) return;
  const isLate = record.ending.status !== "merged" && (await hasLanded(runtime, record));
  const ending: Ending = isLate ? { status: "merged", reason: record.gated?.notes?.join(" ") } : record.ending;
  if (isLate) store.update((stored) => amend(stored, { ending }));
  const reason = await describeEnding(git, record, ending);
  if (ending.status === "merged") await deleteLandedBranches(runtime, record);
  store.update((stored) => amend(stored, { status: ending.status, reason, ending: undefined }));
}
