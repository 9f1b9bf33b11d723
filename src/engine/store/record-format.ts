import { messageOf, Refusal } from "../../host/refusal.ts";
import { hasEnded, type NeedKind, type TaskStatus, type WorkflowStatus } from "../contract/statuses.ts";
import type { Review } from "../model/review.ts";
import { explainTask, explainWorkflow } from "../model/shown.ts";
import {
  endedAt,
  holdOf,
  isOpen,
  isUnderway,
  type Role,
  standingOf,
  type TaskRecord,
  type TaskState,
  type Wait,
} from "../model/task.ts";
import {
  isPlanOnly,
  landingOf,
  type Mode,
  modeOf,
  type Notice,
  type Options,
  type Outcome,
  type PhaseRecord,
  statusOf,
  type WorkflowRecord,
  type WorkflowState,
} from "../model/workflow.ts";

/**
 * How a record is laid out on disk. Format 1 spells each state as flags, and every release that shares a repo reads and
 * writes those. What they cannot say is in further fields, which an earlier release leaves as they are. So such a field
 * counts only while the flags and the words that it goes with still agree with it.
 */

/** The version of everything in a workflow's folder. */
export const RECORD_FORMAT = 1;

/** A value, and the `reason` that was stored for it. */
type Worded<T> = T & { reason?: string };

interface StoredTask extends Omit<TaskRecord, "role" | "state"> {
  stage: Exclude<TaskState["is"], "waiting">;
  status: TaskStatus;
  reason?: string;
  halt?: string;
  closed: boolean;
  queued_at?: string;
  ended_at?: string;
  wait?: Worded<Wait>;
  /** What was said as a complete task was closed. */
  remark?: string;
}

export interface StoredRecord
  extends Omit<WorkflowRecord, "state" | "notice" | "options" | "main" | "phases" | "reviews"> {
  format: number;
  status: WorkflowStatus;
  reason?: string;
  released: boolean;
  review: boolean;
  plan_only: boolean;
  land_requested?: boolean;
  halt?: string;
  ending?: Outcome;
  main?: StoredTask;
  reviews?: (Omit<Review, "task"> & { task: StoredTask })[];
  phases: (Omit<PhaseRecord, "task"> & { task?: StoredTask })[];
  options?: Omit<Options, "land">;
  /** It has a main session, which is no longer the one to move it on. */
  by_hand?: boolean;
  repaired?: boolean;
  accepts_rewrite?: boolean;
  wait?: Worded<Wait>;
  notice?: Notice;
  notice_reason?: string;
  ended_at?: string;
}

/** The first release stored only a sentence, which ends with a command. These tell its kind, and where its cause ends. */
const OLD_ADVICE: [advice: RegExp, kind: NeedKind, ending?: string][] = [
  [/ Answer with: cosaw-mcp task-send \S+ <text>$/, "question"],
  [/ Guide it with: cosaw-mcp task-send \S+ <text>$/, "guidance"],
  [/ To answer it where it is: cosaw-mcp attach \S+ or task-keys\.$/, "dialog"],
  [/ (To land it|To move \S+), run: cosaw-mcp workflow-land \S+$/, "review"],
  [/ To land all the same, run: cosaw-mcp workflow-land \S+$/, "rewritten"],
  [/, then run: cosaw-mcp workflow-land \S+$/, "obstacle", "."],
  [/ Edit the plan, then run: cosaw-mcp run --plan .*$/, "plan"],
  [/ To retry, run: cosaw-mcp workflow-run \S+$/, "failed"],
  [/, (then )?run: cosaw-mcp (task-retry|workflow-run) \S+$/, "fault", "."],
];

function waitIn(
  reason: string | undefined,
  stored: Worded<Wait> | undefined,
  since: string,
  otherwise: NeedKind,
): Wait {
  if (stored && stored.reason === reason) return { kind: stored.kind, cause: stored.cause, since: stored.since };
  const [advice = "", kind = otherwise, ending = ""] = OLD_ADVICE.find(([each]) => each.test(reason ?? "")) ?? [];
  return { kind, cause: (reason ?? "").replace(advice, ending), since };
}

function decodeTaskState(stored: StoredTask): TaskState {
  const { stage, status, reason, halt, closed, queued_at, ended_at, started_at } = stored;
  const hold = halt === undefined ? undefined : waitIn(halt, stored.wait, started_at, "fault");
  if (stage === "merging") return { is: stage, open: !closed, since: queued_at ?? started_at, hold };
  if (stage === "complete")
    return { is: stage, open: !closed, at: ended_at, reason: stored.wait ? stored.remark : reason };
  if (stage !== "starting" && stage !== "live") return { is: stage, open: !closed, at: ended_at, reason };
  if (closed) return { is: "waiting" };
  if (stage === "starting" || hold) return { is: stage, hold };
  const waits = status === "needs_input" || (status === "complete" && stored.wait !== undefined);
  return {
    is: stage,
    seen: waits ? { status, wait: waitIn(reason, stored.wait, started_at, "stuck") } : { status, reason },
  };
}

function decodeTask(stored: StoredTask, role: Role): TaskRecord {
  const { stage, status, reason, halt, closed, queued_at, ended_at, wait, remark, ...rest } = stored;
  return { ...rest, role, state: decodeTaskState(stored) };
}

function encodeTask(record: WorkflowRecord, task: TaskRecord): StoredTask {
  const { role, state, ...rest } = task;
  const { status, wait } = standingOf(task);
  const { reason } = explainTask(record, task);
  return {
    ...rest,
    stage: state.is === "waiting" ? "starting" : state.is,
    status,
    reason,
    halt: holdOf(task) && reason,
    closed: !isOpen(task),
    queued_at: state.is === "merging" ? state.since : undefined,
    ended_at: endedAt(task),
    remark: state.is === "complete" ? state.reason : undefined,
    wait: wait && { ...wait, reason },
  };
}

function decodeMode({ released, plan_only, by_hand, main, status }: StoredRecord): Mode {
  if (released) return { is: "running" };
  return main && !by_hand && status !== "open" ? { is: "planning", plan_only } : { is: "by_hand" };
}

function decodeOutcome({ status, reason, wait, pr_url, updated_at }: StoredRecord): Outcome {
  if (status !== "ready" && status !== "failed") return { status: status === "merged" ? status : "cancelled", reason };
  const forReady = pr_url ? "pull_request" : "review";
  const { kind, cause } = waitIn(reason, wait, updated_at, status === "failed" ? "failed" : forReady);
  return { status, reason: cause || undefined, need: status === "failed" && kind === "fault" ? "failed" : kind };
}

function decodeState(stored: StoredRecord): WorkflowState {
  const { status, ending, halt, land_requested, repaired = false, accepts_rewrite = false, updated_at } = stored;
  const from = decodeMode(stored);
  if (ending) return { is: "ending", from, outcome: ending };
  if (hasEnded(status)) return { is: "ended", from, outcome: decodeOutcome(stored), at: stored.ended_at ?? updated_at };
  const during = land_requested ? ({ is: "landing", from, repaired, accepts_rewrite } as const) : from;
  return halt === undefined ? during : { is: "halted", during, hold: waitIn(halt, stored.wait, updated_at, "fault") };
}

function decodeNotice(
  { status, reason, notice, notice_reason, backlog, pause, warning }: StoredRecord,
  tasks: TaskRecord[],
): Notice | undefined {
  if (notice && notice_reason === reason) return notice;
  if (backlog || pause || (warning && reason === warning.text)) return undefined;
  if (status !== "needs_input") return reason ? { is: "paused", reason } : undefined;
  const task = tasks.find((each) => isUnderway(each) && standingOf(each).status === "needs_input");
  const wait = task && standingOf(task).wait;
  return wait && { is: "session_waits", session: task.session, wait };
}

export function decodeRecord(stored: StoredRecord): WorkflowRecord {
  const { format, status, reason, released, review, plan_only, land_requested, halt, ending, ...newer } = stored;
  const { by_hand, repaired, accepts_rewrite, wait, notice, notice_reason, ended_at, ...rest } = newer;
  const state = decodeState(stored);
  const main = stored.main && decodeTask(stored.main, "main");
  const phases = stored.phases.map((phase) => ({ ...phase, task: phase.task && decodeTask(phase.task, "task") }));
  const reviews = stored.reviews?.map((review) => ({ ...review, task: decodeTask(review.task, "reviewer") }));
  const tasks = [main, ...[...phases, ...(reviews ?? [])].map(({ task }) => task)].filter((task) => task !== undefined);
  const isQuiet = state.is === "ending" || state.is === "ended" || state.is === "halted";
  const options = { ...stored.options, land: !review };
  return { ...rest, state, notice: isQuiet ? undefined : decodeNotice(stored, tasks), options, main, phases, reviews };
}

function waitOf({ state }: WorkflowRecord): Wait | undefined {
  if (state.is === "halted") return state.hold;
  if (state.is !== "ended" || !state.outcome.need) return undefined;
  return { kind: state.outcome.need, cause: state.outcome.reason ?? "", since: state.at };
}

export function encodeRecord(record: WorkflowRecord): StoredRecord {
  const { state, notice, options, main, phases, reviews, ...rest } = record;
  const { land, ...otherOptions } = options;
  const { reason } = explainWorkflow(record);
  const [mode, landing, wait] = [modeOf(state), landingOf(state), waitOf(record)];
  return {
    format: RECORD_FORMAT,
    ...rest,
    status: statusOf(record),
    reason,
    released: mode.is === "running",
    review: !land,
    plan_only: isPlanOnly(record),
    land_requested: landing && true,
    halt: state.is === "halted" ? reason : undefined,
    ending: state.is === "ending" ? state.outcome : undefined,
    options: Object.keys(otherOptions).length > 0 ? otherOptions : undefined,
    by_hand: (main && mode.is === "by_hand") || undefined,
    repaired: landing?.repaired || undefined,
    accepts_rewrite: landing?.accepts_rewrite || undefined,
    wait: wait && { ...wait, reason },
    notice,
    notice_reason: notice && reason,
    ended_at: state.is === "ended" ? state.at : undefined,
    main: main && encodeTask(record, main),
    reviews: reviews?.map((review) => ({ ...review, task: encodeTask(record, review.task) })),
    phases: phases.map((phase) => ({ ...phase, task: phase.task && encodeTask(record, phase.task) })),
  };
}

export function parseStoredRecord(text: string, where: string): StoredRecord {
  let stored: StoredRecord;
  try {
    stored = JSON.parse(text) as StoredRecord;
  } catch (error) {
    throw new Refusal("conflict", `${where} is damaged (${messageOf(error)}). It is untouched. Restore it from git.`);
  }
  if (stored.format <= RECORD_FORMAT) return stored;
  const problem = `${where} was written by a newer COSAW (format ${stored.format}; this one reads ${RECORD_FORMAT})`;
  throw new Refusal("conflict", `${problem}. It is untouched. Upgrade cosaw-mcp to open it.`);
}
