import type { Task } from "../../engine/contract/shapes.ts";
import type { WorkflowStatus } from "../../engine/contract/statuses.ts";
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

/** The engine ends some reasons with the command, and the fleet with the route, for what the page has a control for. */
const POINTER =
  / (?:Answer with|Guide it with|To answer it where it is|To land it,|To move \S+,)(?:(?: run)?: cosaw-mcp | POST \/api\/)[^"]*$/;

export function causeOf(reason = ""): string {
  return reason.replace(POINTER, "");
}

/** The last command that a reason names is the engine's advice. Earlier ones may be an agent's words. */
function remedyOf({ status, reason = "" }: Task): Remedy | undefined {
  if (status !== "needs_input") return undefined;
  const command = [...reason.matchAll(/cosaw-mcp ([\w-]+)/g)].at(-1)?.[1];
  if (command === "task-send") return "answer";
  if (command === "attach") return "dialog";
  return command === "task-retry" ? "retry" : "look";
}

function taskNeeds(workflow: TrackedWorkflow, tasks: readonly Task[]): Need[] {
  return tasks.flatMap((task): Need | [] => {
    if (task.status === "complete" && task.auto_merge === false) {
      return { workflow, task, cause: "It has finished, and waits for you to merge it.", remedy: "merge" };
    }
    // While the workflow runs on, its main session is still trying to answer.
    const remedy = workflow.status === "needs_input" && remedyOf(task);
    return remedy ? { workflow, task, cause: causeOf(task.reason), remedy } : [];
  });
}

export function needsOfWorkflow(mirror: Mirror, workflow: TrackedWorkflow): Need[] {
  const { id, status, pr_url, plan_file } = workflow;
  const cause = causeOf(workflow.reason);
  if (status === "failed") return [{ workflow, cause, remedy: "retry" }];
  if (status === "ready") return [{ workflow, cause, remedy: pr_url || plan_file ? "look" : "review" }];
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
