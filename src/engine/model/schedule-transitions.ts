import type { Wait } from "./task.ts";
import { type BacklogEntry, isConcluded, isQueued, statusOf, type WorkflowRecord } from "./workflow.ts";

/** What decides when a workflow runs: the backlog, pauses and budgets. */
export type ScheduleEvent =
  | { type: "queued"; entry: BacklogEntry }
  | { type: "backlog_noted"; change: Partial<Omit<BacklogEntry, "holds">> }
  /** Its turn has come, and its branch has been moved to this commit. */
  | { type: "backlog_left"; base: string }
  | ({ type: "paused" } & Omit<Wait, "since">)
  | { type: "unpaused" }
  | { type: "budget_changed"; budget: number }
  | { type: "budget_neared"; warning: WorkflowRecord["warning"] };

export function nextSchedule(record: WorkflowRecord, event: ScheduleEvent, at: string): WorkflowRecord {
  const { backlog, pause, options } = record;
  switch (event.type) {
    case "queued":
      return record.state.is === "by_hand" && !record.main && !record.phases.some(({ task }) => task)
        ? { ...record, backlog: event.entry }
        : record;
    case "backlog_noted":
      return backlog ? { ...record, backlog: { ...backlog, ...event.change } } : record;
    case "backlog_left":
      return isQueued(record) && !pause ? { ...record, backlog: undefined, base: event.base, started_at: at } : record;
    case "paused": {
      const isAtRest = isConcluded(record) || (statusOf(record) === "open" && !isQueued(record));
      return isAtRest || pause?.kind === event.kind
        ? record
        : { ...record, pause: { kind: event.kind, cause: event.cause, since: at } };
    }
    case "unpaused":
      return pause ? { ...record, pause: undefined, started_at: at } : record;
    case "budget_changed":
      return { ...record, options: { ...options, budget: event.budget }, warning: undefined };
    case "budget_neared":
      return { ...record, warning: event.warning };
  }
}
