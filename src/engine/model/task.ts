import type { NeedKind, TaskStatus } from "../contract/statuses.ts";
import type { Run, TestChanges } from "./evidence.ts";
import type { ReviewVerdict } from "./review.ts";

/** Something that goes no further until a person acts. */
export interface Wait {
  kind: NeedKind;
  cause: string;
  /** When it arose, which tells it from an earlier one with the same cause. */
  since: string;
}

/** How a session stands, as it is shown. */
export interface Standing {
  status: TaskStatus;
  reason?: string;
  wait?: Wait;
}

export type TaskEnd = "merged" | "failed" | "cancelled";

/**
 * `open` means that it may have a process, a pane or a worktree. With a `hold`, the engine does no more for it until a
 * person acts.
 */
export type TaskState =
  /** It was retried or resumed, and there is no room for it yet. */
  | { is: "waiting" }
  /** Its worktree and process are being made. */
  | { is: "starting"; hold?: Wait }
  /** Its agent has the work. `seen` is what the supervisor last made of that, for readers on other hosts. */
  | { is: "live"; hold?: Wait; seen?: Standing }
  /** It has finished, and is closed or closing without having merged. */
  | { is: "complete"; open: boolean; at?: string; reason?: string }
  /** It is in the merge queue. */
  | { is: "merging"; open: boolean; since: string; hold?: Wait }
  | { is: TaskEnd; open: boolean; at?: string; reason?: string };

export type Role = "task" | "main" | "reviewer";

export interface Report {
  summary: string;
  lessons?: string[];
  commit_message?: string;
  /** Why no change was needed. */
  no_changes?: string;
  /** Why it stands by a change to the tests. */
  test_changes?: string;
  /** It gives up, and the summary says why. */
  failed?: boolean;
  /** A reviewer's. */
  review?: ReviewVerdict;
}

/** What is learned about a task as it goes. None of it decides which state the task is in. */
export interface TaskFacts {
  cost_usd: number;
  /** The commit that its branch began at. */
  base?: string;
  /** Unfinished work, as of the last checkpoint. */
  saved?: string;
  /** The integration branch before and after this task's merge, and the task's commit that went in. */
  merge?: { from: string; to: string; work: string };
  /** The files in which it was last asked to resolve a conflict. */
  conflicts?: string[];
  /** Where the things are that it made and that its branch does not hold, in sentences. */
  kept?: string;
  /** Its worktree holds work that could not be saved. */
  unsaved?: boolean;
  receipt?: { delivery: string; at: string };
  /** The skills that were added to its brief. */
  skills?: string[];
  /** What was run on its latest work, and its checks on its base. */
  runs?: Run[];
  test_changes?: TestChanges;
  /** It merged without changing anything. */
  unchanged?: boolean;
  /** The agents that it has been handed to at a usage limit, in order. */
  handed_to?: string[];
  /** An agent that reports no cost has worked on it. */
  unpriced?: boolean;
}

export type Remedy = "restarts" | "nudges" | "stalls";

/** A task agent, the main session or a reviewer. */
export interface TaskRecord extends TaskFacts {
  session: string;
  role: Role;
  state: TaskState;
  /** The merge queue takes it whenever its agent is done. Otherwise it waits for `task-merge`. */
  auto_merge: boolean;
  attempts: number;
  /** How often each remedy has been tried since a person last stepped in. */
  healing: Record<Remedy, number>;
  migrations: number;
  /** The ignored files and abandoned commits that it has been told will not be merged. */
  warned?: string[];
  /** Why its last try ended, for the agent that takes over. */
  setback?: string;
  report?: Report;
  started_at: string;
}

export const UNTRIED: Pick<TaskRecord, "attempts" | "healing"> = {
  attempts: 1,
  healing: { restarts: 0, nudges: 0, stalls: 0 },
};

export function newTask(session: string, role: Role, at: string, autoMerge = false): TaskRecord {
  const state: TaskState = { is: "starting" };
  return { session, role, state, auto_merge: autoMerge, ...UNTRIED, migrations: 0, cost_usd: 0, started_at: at };
}

export function isOpen({ state }: TaskRecord): boolean {
  return "open" in state ? state.open : state.is !== "waiting";
}

/** It has yet to finish, or to get through the merge queue. */
export function isUnderway({ state }: TaskRecord): boolean {
  return state.is === "waiting" || state.is === "starting" || state.is === "live" || state.is === "merging";
}

/** It ended without merging. */
export function isLost({ state }: TaskRecord): boolean {
  return state.is === "failed" || state.is === "cancelled";
}

export function isOver(task: TaskRecord): boolean {
  return task.state.is === "merged" || isLost(task);
}

/** The supervisor has something to do for it. */
export function isOutstanding(task: TaskRecord): boolean {
  return isOpen(task) || isUnderway(task);
}

export function holdOf({ state }: TaskRecord): Wait | undefined {
  return "hold" in state ? state.hold : undefined;
}

export function endedAt({ state }: TaskRecord): string | undefined {
  return "at" in state ? state.at : undefined;
}

export function awaitingMerge(since: string, remark?: string): Wait {
  return {
    kind: "merge",
    cause: `${remark ? `${remark} ` : ""}It has finished, and waits for you to merge it.`,
    since,
  };
}

export function standingOf(task: TaskRecord): Standing {
  const { state, role, started_at } = task;
  const hold = holdOf(task);
  if (hold) return { status: "needs_input", wait: hold };
  switch (state.is) {
    case "waiting":
    case "starting":
      return { status: "starting" };
    case "live":
      return state.seen ?? { status: "starting" };
    case "complete":
      return role === "task"
        ? { status: "complete", wait: awaitingMerge(started_at, state.reason) }
        : { status: "complete", reason: state.reason };
    case "merging":
      return { status: "merging" };
    default:
      return { status: state.is, reason: state.reason };
  }
}
