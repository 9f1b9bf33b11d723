import type { Task, WorkflowReport } from "../../engine/contract/shapes.ts";
import { taskHasEnded } from "../../engine/contract/statuses.ts";

/** A task that no engine looks after any more. What it last asked for no longer applies. */
export function withoutEngine(task: Task): Task {
  const ending = taskHasEnded(task.status) ? {} : { status: "cancelled" as const, reason: undefined, need: undefined };
  return { ...task, ...ending, alive: false, pid: undefined };
}

/** Ends a workflow that no engine is running, and so no engine can end. */
export function endedFromOutside(
  { workflow, tasks }: WorkflowReport,
  status: "failed" | "cancelled",
  reason: string,
): WorkflowReport {
  const phases = workflow.phases.map((phase) =>
    phase.session && !taskHasEnded(phase.status)
      ? { ...phase, status: "cancelled" as const, reason: undefined, need: undefined }
      : phase,
  );
  return { workflow: { ...workflow, status, reason, need: undefined, phases }, tasks: tasks.map(withoutEngine) };
}
