import type { LaunchOptions } from "../contract/launch-options.ts";
import type { NeedKind, WorkflowStatus } from "../contract/statuses.ts";
import type { Commands, Config } from "./config.ts";
import type { Run } from "./evidence.ts";
import type { Followed } from "./pull-request.ts";
import type { Review } from "./review.ts";
import { isOutstanding, type TaskRecord, type Wait } from "./task.ts";

export interface PhaseRecord {
  phase: string;
  slug: string;
  after: string[];
  caveman: boolean;
  /** Commands that fail before its work and pass after. */
  checks?: Commands;
  /** Globs for the tests, and what runs them, whose verdict it is meant to change. */
  may_change?: string[];
  agent?: string;
  model?: string;
  iteration: number;
  /** For a repair: the target's commit, to be merged into its worktree, and the files in which that conflicts. */
  repairs?: string;
  conflicts?: string[];
  /** For a fix that a reviewer asked for: which one on the same work it is, from 1. */
  revision?: number;
  /** For a fix that a pull request called for: its round, from 1. */
  round?: number;
  /** The main session has been asked what to do about it. */
  with_planner?: boolean;
  /** What each edit replaced, once the plan was running. */
  edits?: string[];
  /** Why it was dropped. */
  dropped?: string;
  task?: TaskRecord;
}

/** Who moves a workflow on. */
export type Mode =
  /** A person, or their own Claude, launches and merges each task. */
  | { is: "by_hand" }
  /** The main session is adding phases. With `plan_only`, they go to a file and are not run. */
  | { is: "planning"; plan_only: boolean }
  /** The supervisor launches the phases, and lands the work when they have merged. */
  | { is: "running" };

/** Somebody has asked for whatever has merged to be landed. */
export interface Landing {
  is: "landing";
  from: Mode;
  /** A repair has changed the work since they asked. */
  repaired: boolean;
  /** They asked after being told that it would bring back commits that the target dropped. */
  accepts_rewrite: boolean;
}

export interface Outcome {
  status: "ready" | "merged" | "failed" | "cancelled";
  reason?: string;
  /** What it leaves for a person to do. The reason is then that need's cause. */
  need?: NeedKind;
}

export type WorkflowState =
  | Mode
  | Landing
  /** Its tasks go on, but it does not land or end until a person acts. */
  | { is: "halted"; during: Mode | Landing; hold: Wait }
  /** Its sessions are being closed. */
  | { is: "ending"; from: Mode; outcome: Outcome }
  | { is: "ended"; from: Mode; outcome: Outcome; at: string };

/** What the supervisor last saw that the states alone do not tell. */
export type Notice =
  /** A session waits for a person. */
  | { is: "session_waits"; session: string; wait: Wait }
  | { is: "no_room"; taken?: { limit: string; by: string[] } }
  | { is: "paused"; reason: string };

/** Its place in line, until it has begun. */
export interface BacklogEntry {
  /** A goal is still to be planned. */
  holds: "goal" | "goal_to_plan_only" | "plan";
  /** Lower goes first. */
  rank: number;
  /** A person has told it not to wait. */
  is_due?: boolean;
  /** What the supervisor last made of it. */
  position?: number;
  held_by?: string;
}

/** The target's commits before and after. */
export interface Landed {
  iteration: number;
  from: string;
  to: string;
}

/** The last commit that passed the landing gate. */
export interface Gated {
  commit: string;
  /** The target's tip that it was built on. */
  onto: string;
  way?: Config["land"];
  /** The integration branch's tip, before landing added to it. */
  work?: string;
  /** The record failed the gate, so it is on the checkpoint branch instead. */
  without_record?: boolean;
  /** What a person should know about how it passed. */
  notes?: string[];
  runs?: Run[];
  /** The target's one move, if it landed with other workflows. Its own commit is then only a part of that. */
  shared?: { from: string; to: string };
}

/** It is what the integration branch holds. After a shared gate, that branch stays at the work alone. */
export function standsFor({ commit, work }: Gated, tip: string | undefined): boolean {
  return tip !== undefined && (tip === commit || tip === work);
}

/** What it was launched with. The target, once it is known, is a field of the record. */
export interface Options extends Omit<LaunchOptions, "target"> {
  /** False stops it at `ready`, for review. */
  land: boolean;
}

export interface WorkflowRecord {
  id: string;
  purpose: string;
  state: WorkflowState;
  notice?: Notice;
  backlog?: BacklogEntry;
  /** Nothing new starts, and its agents are parked. */
  pause?: Wait;
  /** It has come near a budget. `of` tells one warning from the next. */
  warning?: { of: string; text: string };
  undoes?: string;
  undone_by?: string;
  issue_url?: string;
  target: string;
  /** The commit that the integration branch began at. */
  base: string;
  config: Config;
  options: Options;
  iteration: number;
  gated?: Gated;
  /** Those of earlier iterations, oldest first. */
  landings?: Landed[];
  pr_url?: string;
  pull?: Followed;
  /** Where its pull request's branch was last known to be, which tells whether somebody has rewritten it. */
  pushed_tip?: string;
  /** Its sandbox was turned on after agents had run. */
  ran_unconfined?: boolean;
  created_at: string;
  /** When it last began or was retried: the deadline counts from here. */
  started_at?: string;
  updated_at: string;
  /** A main session planned it from a goal, and not only from feedback. */
  from_goal?: boolean;
  /** The last of its earlier iterations that landed. */
  landed_iteration?: number;
  /** How often in this iteration the main session has been asked to change its plan. */
  replans?: number;
  reviews?: Review[];
  /** The tree about which it stopped at ready, for a person to judge. */
  objection?: string;
  main?: TaskRecord;
  phases: PhaseRecord[];
}

/** The main session first, and reviewers last. */
export function tasksOf({ main, phases, reviews = [] }: WorkflowRecord): TaskRecord[] {
  return [main, ...[...phases, ...reviews].map(({ task }) => task)].filter((task) => task !== undefined);
}

export function withPhase(
  record: WorkflowRecord,
  id: string | undefined,
  change: Partial<PhaseRecord>,
): WorkflowRecord {
  return { ...record, phases: record.phases.map((phase) => (phase.phase === id ? { ...phase, ...change } : phase)) };
}

/** For a phase that the engine adds, such as repair-1. */
export function unusedPhaseId({ phases }: WorkflowRecord, stem: string): string {
  let count = 1;
  while (phases.some(({ phase }) => phase === `${stem}-${count}`)) count++;
  return `${stem}-${count}`;
}

export function phaseOf(record: WorkflowRecord, session: string): PhaseRecord | undefined {
  return record.phases.find(({ task }) => task?.session === session);
}

/** Which of the workflow's reviews a session's is, from 1. It is 0 for a session that is no reviewer. */
export function reviewNumber({ reviews = [] }: WorkflowRecord, session: string): number {
  return reviews.findIndex(({ task }) => task.session === session) + 1;
}

export function taskOf(record: WorkflowRecord, session: string): TaskRecord {
  const task = tasksOf(record).find((each) => each.session === session);
  if (!task) throw new Error(`Workflow ${record.id} has no session ${session}.`);
  return task;
}

export function costOf(record: WorkflowRecord): number {
  return tasksOf(record).reduce((sum, task) => sum + task.cost_usd, 0);
}

/** Feedback replaces what an earlier iteration left undone, so only these decide how the workflow ends. */
export function currentPhases(record: WorkflowRecord): PhaseRecord[] {
  return record.phases.filter(({ iteration, dropped }) => iteration === record.iteration && dropped === undefined);
}

/** This iteration began as feedback on work that had landed. */
export function followsLanding({ iteration, landed_iteration }: WorkflowRecord): boolean {
  return landed_iteration === iteration - 1;
}

export function modeOf(state: WorkflowState): Mode {
  if (state.is === "halted") return modeOf(state.during);
  return "from" in state ? state.from : state;
}

export function landingOf(state: WorkflowState): Landing | undefined {
  if (state.is === "halted") return landingOf(state.during);
  return state.is === "landing" ? state : undefined;
}

/** It is ending, or has ended. */
export function isConcluded({ state }: WorkflowRecord): boolean {
  return state.is === "ending" || state.is === "ended";
}

export function isPlanOnly({ state }: WorkflowRecord): boolean {
  const mode = modeOf(state);
  return mode.is === "planning" && mode.plan_only;
}

/** The supervisor launches its phases. */
export function isSupervised({ state }: WorkflowRecord): boolean {
  return modeOf(state).is === "running";
}

/** It stops at `ready` until a person lands it. */
export function isHeld({ options, config }: WorkflowRecord): boolean {
  return !options.land || config.land === "branch";
}

/** Where its work goes if it lands now. */
export function wayOf(record: WorkflowRecord): Config["land"] {
  const landing = landingOf(record.state);
  if (!landing) return isHeld(record) ? "branch" : record.config.land;
  if (record.config.land === "pr") return "pr";
  return landing.repaired && isHeld(record) ? "branch" : "merge";
}

export function isQueued({ backlog, state }: WorkflowRecord): boolean {
  return backlog !== undefined && state.is === "by_hand";
}

/** All that it has to land is a revert, which no agent wrote. */
export function isUndo({ undoes, iteration }: WorkflowRecord): boolean {
  return undoes !== undefined && iteration === 1;
}

export function statusOf(record: WorkflowRecord): WorkflowStatus {
  const { state, notice, pause } = record;
  if (state.is === "ended") return state.outcome.status;
  if (isQueued(record)) return "open";
  if (pause || state.is === "halted" || notice?.is === "session_waits") return "needs_input";
  if (state.is === "by_hand") return tasksOf(record).some(isOutstanding) ? "running" : "open";
  const isPlanning = modeOf(state).is === "planning" && state.is !== "landing";
  return isPlanning && !currentPhases(record).some(({ task }) => task) ? "planning" : "running";
}

/** It has stopped, and its pull request may yet be merged. */
export function isFollowed({ pull, state }: WorkflowRecord): boolean {
  return pull?.state === "open" && state.is === "ended" && ["ready", "failed"].includes(state.outcome.status);
}

export function needsSupervisor(record: WorkflowRecord): boolean {
  if (isFollowed(record)) return true;
  return (
    isQueued(record) ||
    tasksOf(record).some(isOutstanding) ||
    (record.state.is !== "ended" && statusOf(record) !== "open")
  );
}

/** Each time that it has moved its target, oldest first. */
export function landingsOf(record: WorkflowRecord): Landed[] {
  const { landings = [], gated, iteration } = record;
  const hasJustLanded = gated && statusOf(record) === "merged";
  return hasJustLanded ? [...landings, { iteration, from: gated.onto, to: gated.commit }] : landings;
}

/** From its start. */
export function isSandboxed({ config, ran_unconfined }: WorkflowRecord): boolean {
  return config.sandbox !== undefined && !ran_unconfined;
}
