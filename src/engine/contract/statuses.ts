export const WORKFLOW_STATUSES = [
  "open",
  "planning",
  "running",
  "needs_input",
  "ready",
  "merged",
  "failed",
  "cancelled",
] as const;
export type WorkflowStatus = (typeof WORKFLOW_STATUSES)[number];

export const TASK_STATUSES = [
  "starting",
  "running",
  "idle",
  "needs_input",
  "complete",
  "merging",
  "merged",
  "failed",
  "cancelled",
] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export const PHASE_STATUSES = ["pending", "skipped", ...TASK_STATUSES] as const;
export type PhaseStatus = (typeof PHASE_STATUSES)[number];

/** Nothing more happens to the workflow unless someone lands it, retries it or sends feedback. */
export function hasEnded(status: WorkflowStatus): boolean {
  return status === "ready" || status === "merged" || status === "failed" || status === "cancelled";
}

export function taskHasEnded(status: string): boolean {
  return status === "merged" || status === "failed" || status === "cancelled";
}

/** Everything that can wait for a person. docs/workflows.md says what each means. */
export const NEED_KINDS = [
  "question",
  "dialog",
  "guidance",
  "refused",
  "stuck",
  "fault",
  "red_base",
  "check",
  "merge",
  "review",
  "obstacle",
  "rewritten",
  "plan",
  "pull_request",
  "failed",
  "unrepaired",
  "no_plan",
  "paused",
  "budget",
  "daily_budget",
] as const;
export type NeedKind = (typeof NEED_KINDS)[number];
