import { branchTip, deleteBranch, isAncestor } from "../../host/git/refs.ts";
import { amend } from "../amend.ts";
import { removeScratch } from "../merge/scratch.ts";
import type { Runtime } from "../runtime.ts";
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

/** Marks every session for closing. The status changes only once they are closed, so an ended workflow has no process. */
export function beginEnding(record: WorkflowRecord, ending: Ending): void {
  const succeeded = ending.status === "merged" || ending.status === "ready";
  for (const task of tasksOf(record)) {
    if (task.stage !== "starting" && task.stage !== "live" && task.stage !== "merging") continue;
    if (task === record.main && succeeded) {
      amend(task, { stage: "complete", status: "complete", reason: undefined, ended_at: now() });
    } else endTask(task, "cancelled", ending.status === "failed" ? "Its workflow failed." : undefined);
  }
  amend(record, { ending, halt: undefined, land_requested: undefined });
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
  if (record.config.record === "commit" && everythingLanded) await deleteBranch(git, checkpointBranch(record.id));
}

export async function finish(runtime: Runtime): Promise<void> {
  const { store } = runtime;
  await removeScratch(runtime);
  const record = store.read();
  if (record.ending?.status === "merged") await deleteLandedBranches(runtime, record);
  store.update((stored) => {
    const { status = stored.status, reason } = stored.ending ?? stored;
    amend(stored, { status, reason, ending: undefined });
  });
}
