import { isDealtWith, STATUSES_BY_URGENCY, waitingIn } from "../../engine/contract/attention.ts";
import type { Task } from "../../engine/contract/shapes.ts";
import { hasEnded, type NeedKind, type WorkflowStatus } from "../../engine/contract/statuses.ts";
import type { Orchestrator } from "../orchestrator.ts";
import type { Mirror } from "../service/mirror.ts";
import type { TrackedWorkflow } from "../shapes.ts";
import { headline } from "./text/format.ts";
import { taskPath, workflowPath } from "./text/paths.ts";

const MOST_PER_STATUS = 1000;

/** What a person can do about it, from the page. */
export type Remedy = "answer" | "dialog" | "retry" | "continue" | "merge" | "review" | "look";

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
  paused: "continue",
  budget: "continue",
  daily_budget: "continue",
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

function needOf(workflow: TrackedWorkflow, task: Task | undefined): Need {
  if (task?.status === "complete") {
    return {
      workflow,
      task,
      cause: causeOf(task) || "It has finished, and waits for you to merge it.",
      remedy: "merge",
    };
  }
  if (task) return { workflow, task, cause: causeOf(task), remedy: remedyOf(task, "answer") };
  const { status, pr_url, plan_file } = workflow;
  if (workflow.paused) return { workflow, cause: causeOf(workflow), remedy: "continue" };
  const forReady = pr_url || plan_file ? "look" : "review";
  const remedy = status === "needs_input" ? "retry" : remedyOf(workflow, status === "ready" ? forReady : "retry");
  return { workflow, cause: causeOf(workflow), remedy };
}

export function needsOfWorkflow(mirror: Mirror, workflow: TrackedWorkflow): Need[] {
  const tasks = hasEnded(workflow.status) ? [] : mirror.tasks({ workflow_id: workflow.id, limit: MOST_PER_STATUS });
  return waitingIn(workflow, tasks).map((task) => needOf(workflow, task));
}

export function workflowsAt(mirror: Mirror, ...statuses: WorkflowStatus[]): TrackedWorkflow[] {
  return statuses.flatMap((status) => mirror.workflows({ status, limit: MOST_PER_STATUS }));
}

export function allNeeds({ mirror, settings }: Pick<Orchestrator, "mirror" | "settings">, now = Date.now()): Need[] {
  return workflowsAt(mirror, ...STATUSES_BY_URGENCY)
    .filter((workflow) => !isDealtWith(settings.home, workflow, now))
    .flatMap((workflow) => needsOfWorkflow(mirror, workflow));
}

/** What a tab needs for its title and its notifications. */
export function alertsOf(needs: readonly Need[]): { tag: string; title: string; body: string; href: string }[] {
  return needs.map(({ workflow, task, cause }) => ({
    tag: (task ?? workflow).need?.id ?? `${workflow.id} ${task?.session} ${workflow.status}`,
    title: headline(workflow.purpose, 60),
    body: headline(cause),
    href: task ? taskPath(task.session) : workflowPath(workflow.id),
  }));
}
