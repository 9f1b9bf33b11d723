import type { Task } from "../../engine/contract/shapes.ts";
import type { NeedKind, WorkflowStatus } from "../../engine/contract/statuses.ts";
import type { Mirror } from "../service/mirror.ts";
import type { TrackedWorkflow } from "../shapes.ts";

/** An ending that nobody has to act on would otherwise stay on the list for good. */
const NEWS_MS = 24 * 60 * 60 * 1000;
const MOST_PER_STATUS = 1000;

/** What a person can do about it, from the page. */
export type Remedy = "answer" | "dialog" | "retry" | "merge" | "review" | "look";

/** Something that goes no further until a person acts. */
export interface Need {
  workflow: TrackedWorkflow;
  task?: Task;
  cause: string;
  remedy: Remedy;
}

const REMEDIES: Record<NeedKind, Remedy> = {
  question: "answer",
  guidance: "answer",
  refused: "answer",
  dialog: "dialog",
  stuck: "retry",
  fault: "retry",
  red_base: "retry",
  check: "retry",
  failed: "retry",
  merge: "merge",
  review: "review",
  obstacle: "review",
  rewritten: "review",
  plan: "look",
  pull_request: "look",
  unrepaired: "look",
  no_plan: "look",
};

type Explained = Pick<Task, "reason" | "need">;

/** Without the route or command, for which the page has a control. */
export function causeOf({ reason = "", need }: Explained): string {
  return need?.cause ?? reason;
}

/** `otherwise` is for what an earlier release reported with no need, or a later one with a kind that is new. */
function remedyOf({ need }: Explained, otherwise: Remedy): Remedy {
  return (need && REMEDIES[need.kind]) ?? otherwise;
}

function taskNeeds(workflow: TrackedWorkflow, tasks: readonly Task[]): Need[] {
  return tasks.flatMap((task): Need | [] => {
    if (task.status === "complete" && task.auto_merge === false) {
      return { workflow, task, cause: "It has finished, and waits for you to merge it.", remedy: "merge" };
    }
    // While the workflow runs on, its main session is still trying to answer.
    const waits = workflow.status === "needs_input" && task.status === "needs_input";
    return waits ? { workflow, task, cause: causeOf(task), remedy: remedyOf(task, "answer") } : [];
  });
}

export function needsOfWorkflow(mirror: Mirror, workflow: TrackedWorkflow): Need[] {
  const { id, status, pr_url, plan_file } = workflow;
  const cause = causeOf(workflow);
  if (status === "failed") return [{ workflow, cause, remedy: remedyOf(workflow, "retry") }];
  if (status === "ready")
    return [{ workflow, cause, remedy: remedyOf(workflow, pr_url || plan_file ? "look" : "review") }];
  const needs = taskNeeds(workflow, mirror.tasks({ workflow_id: id, limit: MOST_PER_STATUS }));
  const isHalted = status === "needs_input" && needs.every(({ remedy }) => remedy === "merge");
  return isHalted ? [{ workflow, cause, remedy: "retry" }, ...needs] : needs;
}

export function workflowsAt(mirror: Mirror, ...statuses: WorkflowStatus[]): TrackedWorkflow[] {
  return statuses.flatMap((status) => mirror.workflows({ status, limit: MOST_PER_STATUS }));
}

/** Most urgent first: agents that wait, then work that waits, then failures. */
export function allNeeds(mirror: Mirror, now = Date.now()): Need[] {
  const isOldNews = ({ status, pr_url, plan_file, updated_at }: TrackedWorkflow): boolean =>
    Boolean(status === "failed" || (status === "ready" && (pr_url || plan_file))) &&
    now - Date.parse(updated_at) > NEWS_MS;
  return workflowsAt(mirror, "needs_input", "running", "open", "ready", "failed")
    .filter((workflow) => !isOldNews(workflow))
    .flatMap((workflow) => needsOfWorkflow(mirror, workflow));
}
