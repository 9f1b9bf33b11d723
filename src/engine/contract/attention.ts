import { join } from "node:path";
import { readText, writeAtomically } from "../../host/files.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Task, Workflow } from "./shapes.ts";
import type { WorkflowStatus } from "./statuses.ts";

/** What waits for a person. The terminal and the dashboard list the same things, and share what has been dismissed. */

/** COSAW does not see a plan run, or a pull request merge that it does not follow, so those would otherwise be listed for good. */
const NEWS_MS = 24 * 60 * 60 * 1000;

/** Most urgent first: agents that wait, then work that waits, then failures. */
export const STATUSES_BY_URGENCY: readonly WorkflowStatus[] = ["needs_input", "running", "open", "ready", "failed"];

function waitsForMerge({ role, status, auto_merge }: Task): boolean {
  return role === "task" && status === "complete" && auto_merge === false;
}

/** The tasks that wait, after `undefined` if the workflow itself does. */
export function waitingIn({ status, paused }: Workflow, tasks: readonly Task[]): (Task | undefined)[] {
  if (status === "failed" || status === "ready") return [undefined];
  // While the workflow runs on, its main session is still trying to answer.
  const asking = status === "needs_input" ? tasks.filter((task) => task.status === "needs_input") : [];
  const isHalted = status === "needs_input" && asking.length === 0;
  return [
    ...(isHalted || (paused && status === "needs_input") ? [undefined] : []),
    ...asking,
    ...tasks.filter(waitsForMerge),
  ];
}

function isElsewhere({ status, pr_url, plan_file }: Workflow): boolean {
  return status === "ready" && Boolean(pr_url || plan_file);
}

export function isDismissible(workflow: Workflow): boolean {
  return workflow.status === "failed" || isElsewhere(workflow);
}

function dismissalPath(home: string, { id }: Workflow): string {
  return join(home, "dismissed", encodeURIComponent(id));
}

/** A workflow that is retried and fails again has another. */
function endingOf({ need, updated_at }: Workflow): string {
  return need?.id ?? updated_at;
}

export function dismiss(home: string, workflow: Workflow): void {
  if (!isDismissible(workflow)) {
    const rule = "only a failure, a pull request or a plan can be dismissed";
    throw new Refusal("conflict", `Workflow ${workflow.id} is ${workflow.status}, and ${rule}. Nothing was changed.`);
  }
  writeAtomically(dismissalPath(home, workflow), endingOf(workflow));
}

export function isDealtWith(home: string, workflow: Workflow, now = Date.now()): boolean {
  if (isElsewhere(workflow) && !workflow.pr && now - Date.parse(workflow.updated_at) > NEWS_MS) return true;
  return isDismissible(workflow) && readText(dismissalPath(home, workflow)) === endingOf(workflow);
}
