import type { WorkflowEvent } from "../contract/shapes.ts";
import type { Role } from "./task.ts";

/** Pure: where a workflow's time went, by its event log. */

export const ACTIVITIES = ["planning", "waiting", "setup", "work", "gates", "review"] as const;
export type Activity = (typeof ACTIVITIES)[number];

const GATE_EVENTS = ["gate", "check", "gate_wait"];

/** `next` is the event that ends the moment. Landing has no status of its own, but its runs are logged as they end. */
function activityOf(
  workflow: string,
  sessions: readonly [Role | undefined, string][],
  awaitsGate: boolean,
  next: WorkflowEvent,
): Activity {
  const any = (role: Role, ...statuses: string[]): boolean =>
    sessions.some((session) => session[0] === role && statuses.includes(session[1]));
  if (any("task", "running")) return "work";
  if (awaitsGate) return "waiting";
  if (any("task", "merging") || GATE_EVENTS.includes(next.type)) return "gates";
  if (any("task", "starting")) return "setup";
  if (any("reviewer", "starting", "running")) return "review";
  return workflow === "planning" || any("main", "running") ? "planning" : "waiting";
}

/** Seconds. A moment counts once, so they add up to the whole: while any agent works, it is work. */
export function timeSpent(events: readonly WorkflowEvent[], roles: ReadonlyMap<string, Role>): Map<Activity, number> {
  const spent = new Map<Activity, number>(ACTIVITIES.map((activity) => [activity, 0]));
  const sessions = new Map<string, [Role | undefined, string]>();
  let workflow = "open";
  let awaitsGate = false;
  let since: number | undefined;
  for (const event of events) {
    const { type, session = "", status = "" } = event;
    const at = Date.parse(event.at);
    const activity = activityOf(workflow, [...sessions.values()], awaitsGate, event);
    spent.set(activity, (spent.get(activity) ?? 0) + Math.max(0, at - (since ?? at)) / 1000);
    since = at;
    if (GATE_EVENTS.includes(type)) awaitsGate = status === "began";
    if (type === "workflow_status") workflow = status;
    if (type === "task_status") sessions.set(session, [roles.get(session), status]);
    // A workflow's first sessions begin with it, and no change of theirs is logged.
    if (type === "delivery" && !sessions.has(session)) sessions.set(session, [roles.get(session), "running"]);
  }
  return spent;
}
