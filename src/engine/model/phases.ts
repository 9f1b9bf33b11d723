import type { Commands } from "./config.ts";
import { isLost, isOver } from "./task.ts";
import { currentPhases, type PhaseRecord, tasksOf, type WorkflowRecord } from "./workflow.ts";

export function isMerged(phase: PhaseRecord | undefined): boolean {
  return phase?.task?.state.is === "merged";
}

/** It has no task yet, or one that waits for room. */
export function isPending({ task }: PhaseRecord): boolean {
  return !task || task.state.is === "waiting";
}

/** For each phase that cannot start, the failed or cancelled phase that it waits for. Derived, so a retry undoes it. */
export function skippedPhases({ phases }: WorkflowRecord): Map<string, string> {
  const lost = new Set(phases.filter(({ task }) => task && isLost(task)).map(({ phase }) => phase));
  const skipped = new Map<string, string>();
  for (let before = -1; before !== skipped.size; ) {
    before = skipped.size;
    for (const { phase, after } of phases.filter(isPending)) {
      const cause = after.map((id) => (lost.has(id) ? id : skipped.get(id))).find(Boolean);
      if (cause) skipped.set(phase, cause);
    }
  }
  return skipped;
}

/** The phases that it comes after, and that have not merged. */
export function unmetDependencies({ phases }: WorkflowRecord, { after }: PhaseRecord): string[] {
  return after.filter((id) => !isMerged(phases.find(({ phase }) => phase === id)));
}

export function startablePhases(record: WorkflowRecord): PhaseRecord[] {
  const merged = new Set(record.phases.filter(isMerged).map(({ phase }) => phase));
  return currentPhases(record).filter((phase) => isPending(phase) && phase.after.every((id) => merged.has(id)));
}

/** Nothing is running, and nothing more could start. */
export function allSettled(record: WorkflowRecord): boolean {
  const isStill = currentPhases(record).every((phase) => isPending(phase) || (phase.task && isOver(phase.task)));
  return isStill && startablePhases(record).length === 0;
}

/** The merged phases that a landing would bring to the target, also those of earlier iterations that did not land. */
export function unlandedPhases({ phases, landed_iteration = 0 }: WorkflowRecord): PhaseRecord[] {
  return phases.filter((phase) => isMerged(phase) && phase.iteration > landed_iteration);
}

/** If this iteration has no phase of its own: those of the one before, unless that landed. */
export function phasesLeftStanding({ phases, iteration, landed_iteration }: WorkflowRecord): PhaseRecord[] {
  if (landed_iteration === iteration - 1 || phases.some((phase) => phase.iteration === iteration)) return [];
  return phases.filter((phase) => phase.iteration === iteration - 1 && phase.dropped === undefined);
}

/** What must pass at landing. Feedback may have outdated the checks of an earlier iteration. */
export function checksOfMerged(record: WorkflowRecord): Commands {
  const checks = currentPhases(record).flatMap((phase) => (isMerged(phase) && phase.checks) || []);
  return [...new Map(checks.map((check) => [JSON.stringify(check), check])).values()];
}

/** The tests that the merged phases were allowed to change, and those that await a judgement. */
export function exceptionsOf(record: WorkflowRecord): { excused: string[]; settled: string[] } {
  const phases = unlandedPhases(record);
  return {
    excused: phases.flatMap(({ may_change = [] }) => may_change),
    settled: phases.flatMap(({ task }) => task?.test_changes?.disputed?.files ?? []),
  };
}

/** The engine added it, to mend the merged work as a whole. */
export function isMending({ repairs, revision, round }: PhaseRecord): boolean {
  return (repairs ?? revision ?? round) !== undefined;
}

/** First come, first merged. A task that waits for a person does not hold up the rest. */
export function mergeQueueOf(record: WorkflowRecord): { session: string; since: string }[] {
  return tasksOf(record)
    .flatMap(({ session, state }) => (state.is === "merging" && !state.hold ? [{ session, since: state.since }] : []))
    .toSorted((a, b) => a.since.localeCompare(b.since));
}

/** Once these tasks have merged, only landing is left, and its gate is the one that they need. */
export function landsAfter(record: WorkflowRecord, sessions: readonly string[]): boolean {
  const { gate, task_gate, landing_gate } = record.config;
  const hasOneGate = gate.length > 0 && task_gate.length === 0 && landing_gate !== "warm";
  const isThrough = (phase: PhaseRecord): boolean =>
    isMerged(phase) || (!phase.repairs && sessions.includes(phase.task?.session ?? ""));
  return hasOneGate && record.state.is === "running" && !record.pause && currentPhases(record).every(isThrough);
}

/** The phases that have no task yet and will start once these have merged, as far as `max_parallel` leaves room. */
export function phasesReleasedBy(record: WorkflowRecord, sessions: readonly string[]): PhaseRecord[] {
  if (record.state.is !== "running" || record.pause) return [];
  const isThrough = (phase: PhaseRecord): boolean => isMerged(phase) || sessions.includes(phase.task?.session ?? "");
  const through = new Set(record.phases.filter(isThrough).map(({ phase }) => phase));
  const staying = record.phases.filter((phase) => phase.task && !isOver(phase.task) && !isThrough(phase));
  return currentPhases(record)
    .filter(({ task, after, repairs }) => !task && !repairs && after.every((id) => through.has(id)))
    .slice(0, Math.max(0, record.config.max_parallel - staying.length));
}
