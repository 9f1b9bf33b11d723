import type { NeedKind } from "../contract/statuses.ts";
import {
  holdOf,
  isLost,
  isOpen,
  isOver,
  isUnderway,
  type Remedy,
  type Report,
  type TaskEnd,
  type TaskFacts,
  type TaskRecord,
  UNTRIED,
} from "./task.ts";

/** What can happen to one session. */
export type TaskEvent = { session: string } & (
  | { type: "agent_started" }
  | { type: "task_noted"; facts: Partial<TaskFacts> }
  | { type: "remedy_tried"; remedy: Remedy }
  | { type: "migrated"; migration: number }
  | { type: "task_held"; kind: NeedKind; cause: string }
  /** A person or the main session has written to it. */
  | { type: "task_messaged" }
  | { type: "task_queued"; report?: Report }
  /** It was closed when complete, and needs its worktree back in order to merge. */
  | { type: "merge_began" }
  /** Its agent went on working while the work was in the queue. */
  | { type: "merge_withdrawn" }
  /** `free`: it costs no attempt. */
  | { type: "sent_back"; reason: string; free: boolean; warned: string[] }
  | { type: "task_merged"; reason?: string }
  | { type: "task_failed"; reason: string }
  | { type: "task_cancelled"; reason?: string }
  /** It has finished, and is to be closed before it merges. */
  | { type: "task_set_aside"; report?: Report }
  /** It has no process, pane or worktree any more. */
  | { type: "task_closed"; remark?: string }
  | { type: "task_retried" }
);

export function ended(task: TaskRecord, is: TaskEnd, at: string, reason?: string): TaskRecord {
  return { ...task, state: { is, open: isOpen(task), at, reason } };
}

export function queued(task: TaskRecord, at: string, report = task.report): TaskRecord {
  const isFinished = task.role === "task" && (task.state.is === "live" || task.state.is === "complete");
  return isFinished
    ? { ...task, state: { is: "merging", open: isOpen(task), since: at }, auto_merge: true, report }
    : task;
}

/** For a new agent. Its branch still holds its work. Only task agents count against a cap, so only they wait for room. */
export function reopened(task: TaskRecord): TaskRecord {
  const { state, role } = task;
  const setback = state.is === "failed" ? state.reason : task.setback;
  return { ...task, ...UNTRIED, setback, state: { is: role !== "task" || isOpen(task) ? "starting" : "waiting" } };
}

export function hasAttemptLeft({ attempts }: TaskRecord, maxAttempts: number): boolean {
  return attempts < maxAttempts;
}

function backWithAgent(task: TaskRecord): TaskRecord {
  return { ...task, state: { is: "live", seen: { status: "running" } } };
}

function sentBack(
  task: TaskRecord,
  event: TaskEvent & { type: "sent_back" },
  at: string,
  maxAttempts: number,
): TaskRecord {
  const { reason: setback, free } = event;
  if (!free && !hasAttemptLeft(task, maxAttempts)) {
    return ended({ ...task, setback }, "failed", at, `${setback} That was attempt ${task.attempts} of ${maxAttempts}.`);
  }
  const warned = [...(task.warned ?? []), ...event.warned];
  return backWithAgent({
    ...task,
    setback,
    attempts: task.attempts + (free ? 0 : 1),
    healing: { ...task.healing, nudges: 0 },
    warned: warned.length > 0 ? warned : undefined,
  });
}

function closed(task: TaskRecord, remark: string | undefined): TaskRecord {
  const { state } = task;
  if (!("open" in state) || state.is === "merging") return task;
  return {
    ...task,
    state: { ...state, open: false, reason: [state.reason, remark].filter(Boolean).join(" ") || undefined },
  };
}

function retried(task: TaskRecord): TaskRecord {
  if (isLost(task)) return reopened(task);
  const { state } = task;
  if (!isUnderway(task)) return task;
  if (state.is === "live") return { ...task, ...UNTRIED, state: { is: "live" } };
  return { ...task, ...UNTRIED, state: "hold" in state ? { ...state, hold: undefined } : state };
}

/** An event that does not apply to the task's state changes nothing: two processes may each have seen it as due. */
export function nextTask(task: TaskRecord, event: TaskEvent, at: string, maxAttempts: number): TaskRecord {
  const { state, healing } = task;
  const isInQueue = state.is === "merging" && state.open;
  switch (event.type) {
    case "agent_started":
      return state.is === "starting" ? { ...task, state: { is: "live", hold: state.hold } } : task;
    case "task_noted":
      return { ...task, ...event.facts, cost_usd: Math.max(task.cost_usd, event.facts.cost_usd ?? 0) };
    case "remedy_tried":
      return { ...task, healing: { ...healing, [event.remedy]: healing[event.remedy] + 1 } };
    case "migrated":
      return { ...task, migrations: event.migration, healing: { ...healing, nudges: 0 } };
    case "task_held": {
      const hold = { kind: event.kind, cause: event.cause, since: at };
      if (state.is === "merging") return { ...task, state: { ...state, hold } };
      return state.is === "starting" || state.is === "live" ? { ...task, state: { is: state.is, hold } } : task;
    }
    case "task_messaged": {
      // The agent gets its remedies back, and its work too if the queue was stuck on it.
      const helped = isOpen(task) ? { ...task, healing: { ...healing, nudges: 0, stalls: 0 } } : task;
      // These may also be the other words that a hook will let pass.
      const hold = holdOf(task);
      return hold && (isInQueue || hold.kind === "refused") ? backWithAgent(helped) : helped;
    }
    case "task_queued":
      return queued(task, at, event.report);
    case "merge_began":
      return state.is === "merging" ? { ...task, state: { ...state, open: true } } : task;
    case "merge_withdrawn":
      return isInQueue ? backWithAgent(task) : task;
    case "sent_back":
      return isInQueue ? sentBack(task, event, at, maxAttempts) : task;
    case "task_merged": {
      // A cancellation can come just after the integration branch has moved, and the work has then merged all the same.
      if (!task.merge || !(isInQueue || state.is === "cancelled")) return task;
      return ended({ ...task, setback: undefined, conflicts: undefined, saved: undefined }, "merged", at, event.reason);
    }
    case "task_failed":
      return isUnderway(task) ? ended(task, "failed", at, event.reason) : task;
    case "task_cancelled":
      return isOver(task) ? task : ended(task, "cancelled", at, event.reason);
    case "task_set_aside":
      return state.is === "live" && !task.auto_merge
        ? { ...task, state: { is: "complete", open: true }, report: event.report }
        : task;
    case "task_closed":
      return closed(task, event.remark);
    case "task_retried":
      return retried(task);
  }
}
