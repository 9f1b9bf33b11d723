import { type PhaseStatus, taskHasEnded } from "../contract/statuses.ts";
import type { PhaseRecord, TaskRecord, WorkflowRecord } from "../store/record.ts";

/** For each phase that cannot start, the failed or cancelled phase that it waits for. Derived, so a retry undoes it. */
export function skippedPhases({ phases }: WorkflowRecord): Map<string, string> {
  const lost = new Map<string, string>();
  for (const { phase, task } of phases) {
    if (task?.stage === "failed" || task?.stage === "cancelled") lost.set(phase, phase);
  }
  const skipped = new Map<string, string>();
  for (let before = -1; before !== skipped.size; ) {
    before = skipped.size;
    for (const { phase, after, task } of phases) {
      const cause =
        task && !isWaiting(task) ? undefined : after.map((id) => lost.get(id) ?? skipped.get(id)).find(Boolean);
      if (cause) skipped.set(phase, cause);
    }
  }
  return skipped;
}

export function phaseStatus(phase: PhaseRecord, skipped: ReadonlyMap<string, string>): PhaseStatus {
  return skipped.has(phase.phase) ? "skipped" : (phase.task?.status ?? "pending");
}

/** Feedback replaces what an earlier iteration left undone, so only these decide how the workflow ends. */
export function currentPhases(record: WorkflowRecord): PhaseRecord[] {
  return record.phases.filter(({ iteration }) => iteration === record.iteration);
}

export function isMerged(phase: PhaseRecord | undefined): boolean {
  return phase?.task?.stage === "merged";
}

/** Retried or resumed, and waiting for room. */
export function isWaiting(task: TaskRecord | undefined): boolean {
  return task?.stage === "starting" && task.closed;
}

/** Pending or waiting, with every dependency merged. */
export function startablePhases(record: WorkflowRecord): PhaseRecord[] {
  const merged = new Set(record.phases.filter(isMerged).map(({ phase }) => phase));
  return currentPhases(record).filter(
    ({ task, after }) => (!task || isWaiting(task)) && after.every((id) => merged.has(id)),
  );
}

/** Nothing is running, and nothing more could start. */
export function allSettled(record: WorkflowRecord): boolean {
  const ended = currentPhases(record).every(({ task }) => !task || taskHasEnded(task.stage) || isWaiting(task));
  return ended && startablePhases(record).length === 0;
}
