import { setTimeout as sleep } from "node:timers/promises";
import { requireBranchTip } from "../../../host/git/refs.ts";
import { integrationBranch } from "../../model/branches.ts";
import { LIMITS } from "../../model/limits.ts";
import { mergeQueueOf } from "../../model/phases.ts";
import { phaseOf } from "../../model/workflow.ts";
import { currentSignals } from "../../session/intake.ts";
import { holdTask } from "../../session/lifecycle.ts";
import type { Runtime } from "../../session/runtime.ts";
import { discardAllPrepared } from "../../session/worktree/ahead.ts";
import { clearStaleLock, ensureWorktree, type TaskWorktree } from "../../session/worktree/task-worktree.ts";
import { MergeAttempt } from "./attempt.ts";
import { mergeBatch } from "./batch.ts";
import { NeedsPerson } from "./commit.ts";
import { Line } from "./line.ts";
import { forgetQueue } from "./memory.ts";
import { endQueueProcesses, lanesOf, removeScratch } from "./scratch.ts";
import { speculate } from "./speculation.ts";

const POLL_MS = 25;

export function enqueue(runtime: Runtime, session: string): void {
  const report = currentSignals(runtime, session).claim?.report;
  runtime.store.apply({ type: "task_queued", session, report });
}

/** Tasks that began together often end together, and a moment's wait may save a whole run. */
async function gather({ store }: Runtime, signal?: AbortSignal): Promise<void> {
  const { quiet, longest } = LIMITS.gatherMs;
  const deadline = Date.now() + longest;
  for (;;) {
    const record = store.read();
    const latest = Date.parse(mergeQueueOf(record).at(-1)?.since ?? "");
    const statuses = record.phases.flatMap(({ task }) =>
      task?.auto_merge && task.state.is === "live" ? [task.state.seen?.status] : [],
    );
    const mayJoin = Date.now() < latest + quiet && statuses.some((status) => status !== "needs_input");
    if (Date.now() >= deadline || !(mayJoin || statuses.includes("complete"))) return;
    await sleep(POLL_MS, undefined, { signal });
  }
}

async function mergeHead(line: Line, session: string, worktree: TaskWorktree): Promise<void> {
  const { runtime, onto, signal } = line;
  const record = runtime.store.read();
  const phase = phaseOf(record, session);
  if (!phase) throw new Error(`${session} is not a task.`);
  const attempt = (): MergeAttempt => new MergeAttempt(runtime, phase, session, worktree, onto, signal);
  const work = await attempt().commit();
  if (!work) return;

  const isGated = record.config.gate.length + record.config.task_gate.length > 0;
  if (isGated) await gather(runtime, signal);
  const [head, ...others] = isGated ? line.ableToShare() : [];
  if (head?.session !== session) return attempt().take(work);
  const behind = await Array.fromAsync(others, (other) => line.admit(other));
  signal?.throwIfAborted();
  const members = [{ ...head, work }, ...behind.filter((member) => member !== undefined)];
  await using speculating = await speculate(line, members);
  if (!(await mergeBatch(line, session, speculating?.batch ?? members))) await attempt().take(work);
}

/** Commits a finished task, merges it, gates the merged tree, and only then moves the integration branch. */
export async function mergeTask(runtime: Runtime, session: string, signal?: AbortSignal): Promise<void> {
  const { store, git } = runtime;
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
    await mergeHead(new Line(runtime, onto, signal), session, worktree);
  } catch (error) {
    if (!(error instanceof NeedsPerson)) throw error;
    await endQueueProcesses(runtime);
    holdTask(runtime, session, error.message, error.kind);
  }
}

/** Stops all that was begun ahead, and removes every worktree that no task has. */
export async function clearQueue(runtime: Runtime): Promise<void> {
  await forgetQueue(runtime);
  await Promise.all([discardAllPrepared(runtime), ...lanesOf(runtime).map(removeScratch)]);
}
