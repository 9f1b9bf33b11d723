import { LIMITS } from "./limits.ts";
import { isPending } from "./phases.ts";
import { holdOf, isLost, isOpen, isUnderway } from "./task.ts";
import { currentPhases, type PhaseRecord, type WorkflowRecord } from "./workflow.ts";

/** Pure: when the plan goes back to the main session, and which phases may be changed. */

/** It has failed and is closed, or one of its checks cannot run. */
function isForPlanner({ task }: PhaseRecord): boolean {
  return task !== undefined && (task.state.is === "failed" ? !isOpen(task) : holdOf(task)?.kind === "check");
}

function mayReplan({ state, main, replans = 0 }: WorkflowRecord): boolean {
  return state.is === "running" && main !== undefined && isUnderway(main) && replans < LIMITS.replans;
}

/** The phases that the main session is to hear of now. */
export function phasesToReplan(record: WorkflowRecord): PhaseRecord[] {
  return mayReplan(record) ? currentPhases(record).filter((phase) => isForPlanner(phase) && !phase.with_planner) : [];
}

/** Why a phase cannot be edited or dropped, as the rest of a sentence about it. */
export function obstacleToChange(phase: PhaseRecord, byPlanner: boolean, edit?: object): string | undefined {
  const { task, dropped } = phase;
  if (dropped !== undefined) return "has been dropped";
  if (!task || isPending(phase)) return undefined;
  // A merged phase's checks run again at landing, and a wrong one would otherwise keep the work out for good.
  const isOnlyChecks = edit !== undefined && Object.keys(edit).join() === "checks";
  if (task.state.is === "merged" && isOnlyChecks && !byPlanner) return undefined;
  if (!isLost(task) && !isForPlanner(phase)) return "has begun, and only a pending or failed phase can be changed";
  if (isLost(task) && isOpen(task)) return "is just being closed. Try again in a moment";
  return byPlanner && !phase.with_planner ? "is a person's to change: you have not been asked to replan it" : undefined;
}

/** A phase has failed, and the main session will hear of it once its agent is closed. */
export function awaitsPlanner(record: WorkflowRecord): boolean {
  return mayReplan(record) && currentPhases(record).some(({ task }) => task?.state.is === "failed" && isOpen(task));
}
