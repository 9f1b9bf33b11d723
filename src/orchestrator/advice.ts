import type { Advised } from "../engine/contract/remedies.ts";
import type { Surface } from "../host/advice.ts";

/** The request that does what a command does. `:` marks where its subject goes. */
export const ROUTE_OF: Partial<Record<Advised | "brief_list", string>> = {
  brief_list: "GET /api/briefs",
  workflow_list: "GET /api/workflows",
  workflow_run: "POST /api/workflows/:id/retry",
  workflow_land: "POST /api/workflows/:id/land",
  workflow_cancel: "POST /api/workflows/:id/cancel",
  workflow_resume: "POST /api/workflows/:id/resume",
  workflow_feedback: "POST /api/workflows/:id/feedback",
  workflow_gates: "GET /api/workflows/:id/gates",
  run_plan: "POST /api/workflows",
  phase_edit: "POST /api/workflows/:id/phases/:phase/edit",
  phase_list: "GET /api/workflows/:id",
  task_list: "GET /api/tasks",
  task_status: "GET /api/tasks/:session/screen",
  task_send: "POST /api/tasks/:session/messages",
  task_keys: "POST /api/tasks/:session/keys",
  task_merge: "POST /api/tasks/:session/merge",
  task_retry: "POST /api/tasks/:session/retry",
  task_close: "DELETE /api/tasks/:session",
};

/** For callers of the REST API, and readers of its events. */
export const REST: Surface = (act) => {
  if ("option" in act) return `the ${act.option === "repo" ? "workspace" : act.option} field`;
  const route = ROUTE_OF[act.command as Advised]?.replace(/:\w+/, (blank) => act.subject ?? blank);
  return route && act.flag ? `${route}?${act.flag}=true` : route;
};
