import { requireBranchTip } from "../../../host/git/refs.ts";
import { integrationBranch } from "../../model/branches.ts";
import { phaseOf } from "../../model/workflow.ts";
import { currentSignals } from "../../session/intake.ts";
import { holdTask } from "../../session/lifecycle.ts";
import type { Runtime } from "../../session/runtime.ts";
import { clearStaleLock, ensureWorktree } from "../../session/worktree/task-worktree.ts";
import { MergeAttempt } from "./attempt.ts";
import { mergeBatch } from "./batch.ts";
import { NeedsPerson } from "./commit.ts";
import { endQueueProcesses } from "./scratch.ts";

export function enqueue(runtime: Runtime, session: string): void {
  const report = currentSignals(runtime, session).claim?.report;
  runtime.store.apply({ type: "task_queued", session, report });
}

/** Commits a finished task, merges it, gates the merged tree, and only then moves the integration branch. */
export async function mergeTask(runtime: Runtime, session: string, signal?: AbortSignal): Promise<void> {
  const { store, git } = runtime;
  const phase = phaseOf(store.read(), session);
  if (!phase) throw new Error(`${session} is not a task.`);
  await endQueueProcesses(runtime);
  // A task that was closed when complete needs its worktree back, for the hooks and in case its work is returned.
  store.apply({ type: "merge_began", session });
  const [worktree, onto] = await Promise.all([
    ensureWorktree(runtime, session, signal),
    requireBranchTip(git, integrationBranch(store.id)),
  ]);
  try {
    // Its agent is at rest, so a lock can only be that of a git which was killed.
    await clearStaleLock(worktree.git);
    if (await mergeBatch(runtime, session, onto, signal)) return;
    await new MergeAttempt(runtime, phase, session, worktree, onto, signal).take();
  } catch (error) {
    if (!(error instanceof NeedsPerson)) throw error;
    await endQueueProcesses(runtime);
    holdTask(runtime, session, error.message, error.kind);
  }
}
