import type { TaskStatus, WorkflowStatus } from "../contract/statuses.ts";
import { amend } from "../model/amend.ts";
import type { Config } from "../model/config.ts";

/** The version of everything in a workflow's folder. */
export const RECORD_FORMAT = 1;

/**
 * Where the engine has a task. While it is `live` the agent has it, and its status comes from the agent's
 * signals. `complete` is finished work whose agent was closed before it was merged.
 */
export type Stage = "starting" | "live" | "complete" | "merging" | "merged" | "failed" | "cancelled";

export interface Report {
  summary: string;
  lessons?: string[];
  commit_message?: string;
}

/** A task agent or the main session. */
export interface TaskRecord {
  session: string;
  stage: Stage;
  /** What was last shown and logged, for readers that cannot see this host's agents. */
  status: TaskStatus;
  reason?: string;
  /** Why the engine will do no more for it until a person acts. */
  halt?: string;
  /** It has no process, pane or worktree. */
  closed: boolean;
  /** The merge queue takes it whenever its agent is done. Otherwise it waits for `task-merge`. */
  auto_merge: boolean;
  attempts: number;
  /** How often each remedy has been tried since a person last stepped in. */
  healing: { restarts: number; nudges: number; stalls: number };
  migrations: number;
  cost_usd: number;
  /** The commit that its branch began at. */
  base?: string;
  /** Unfinished work, as of the last checkpoint. */
  saved?: string;
  /** The integration branch before and after this task's merge, and the task's commit that went in. */
  merge?: { from: string; to: string; work: string };
  /** The files in which it was last asked to resolve a conflict. */
  conflicts?: string[];
  /** The ignored files and abandoned commits that it has been told will not be merged. */
  warned?: string[];
  /** Where the things are that it made and that its branch does not hold, in sentences. */
  kept?: string;
  /** Its worktree holds work that could not be saved. */
  unsaved?: boolean;
  /** Why its last try ended, for the agent that takes over. */
  setback?: string;
  receipt?: { delivery: string; at: string };
  report?: Report;
  /** The skills that were added to its brief. */
  skills?: string[];
  started_at: string;
  queued_at?: string;
  ended_at?: string;
}

export interface PhaseRecord {
  phase: string;
  slug: string;
  after: string[];
  caveman: boolean;
  iteration: number;
  /** For a repair: the target's commit, to be merged into its worktree, and the files in which that conflicts. */
  repairs?: string;
  conflicts?: string[];
  task?: TaskRecord;
}

export interface Ending {
  status: "ready" | "merged" | "failed" | "cancelled";
  reason?: string;
  /** How to go on. It is said after a look at where the target and the work stand. */
  next?: string;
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
}

export interface WorkflowRecord {
  format: number;
  id: string;
  purpose: string;
  status: WorkflowStatus;
  reason?: string;
  target: string;
  /** The commit that the integration branch began at. */
  base: string;
  config: Config;
  iteration: number;
  /** The supervisor launches its pending phases, and lands it when they have merged. */
  released: boolean;
  /** Stop at `ready`, for review. */
  review: boolean;
  plan_only: boolean;
  /** A person asked for what has merged to be landed. */
  land_requested?: boolean;
  /** Why landing will not be tried again until a person acts. */
  halt?: string;
  /** How it ends, once its agents are closed. */
  ending?: Ending;
  gated?: Gated;
  /** A repair has changed the work since a person asked for it to land. */
  unseen_repair?: boolean;
  /** The person has been told that landing would bring back commits that the target dropped. */
  told_of_rewrite?: boolean;
  pr_url?: string;
  created_at: string;
  /** When it last began or was retried: the deadline counts from here. */
  started_at?: string;
  updated_at: string;
  main?: TaskRecord;
  phases: PhaseRecord[];
}

export function now(): string {
  return new Date().toISOString();
}

export function newTask(session: string, autoMerge: boolean): TaskRecord {
  return {
    session,
    stage: "starting",
    status: "starting",
    closed: false,
    auto_merge: autoMerge,
    attempts: 1,
    healing: { restarts: 0, nudges: 0, stalls: 0 },
    migrations: 0,
    cost_usd: 0,
    started_at: now(),
  };
}

export function endTask(task: TaskRecord, stage: "merged" | "failed" | "cancelled", reason?: string): void {
  amend(task, { stage, status: stage, reason, halt: undefined, ended_at: now() });
}

/** The supervisor has something to do for it: it is open, or is to be opened again. */
export function isOutstanding({ closed, stage }: TaskRecord): boolean {
  return !closed || stage === "merging" || stage === "starting";
}

/** The main session first. */
export function tasksOf(record: WorkflowRecord): TaskRecord[] {
  return [record.main, ...record.phases.map(({ task }) => task)].filter((task) => task !== undefined);
}

export function phaseOf(record: WorkflowRecord, session: string): PhaseRecord | undefined {
  return record.phases.find(({ task }) => task?.session === session);
}

export function taskOf(record: WorkflowRecord, session: string): TaskRecord {
  const task = tasksOf(record).find((each) => each.session === session);
  if (!task) throw new Error(`Workflow ${record.id} has no session ${session}.`);
  return task;
}

export function costOf(record: WorkflowRecord): number {
  return tasksOf(record).reduce((sum, task) => sum + task.cost_usd, 0);
}

/** Names a phase's files and branch. */
export function phaseKey({ phase, slug }: Pick<PhaseRecord, "phase" | "slug">): string {
  return `${phase}-${slug}`;
}

export function integrationBranch(id: string): string {
  return `cosaw/${id}/integration`;
}

export function checkpointBranch(id: string): string {
  return `cosaw/${id}/checkpoint`;
}

export function branchOf(record: WorkflowRecord, session: string): string {
  const phase = phaseOf(record, session);
  return phase ? `cosaw/${record.id}/task/${phaseKey(phase)}` : `cosaw/${record.id}/main`;
}

/** Holds what a task made and its branch does not. It is no branch, so it never lands, and `git push --all` leaves it. */
export function sideRef(record: WorkflowRecord, session: string, kind: "ignored" | "abandoned" | "reopened"): string {
  const phase = phaseOf(record, session);
  return `refs/cosaw/${record.id}/${kind}/${phase ? phaseKey(phase) : "main"}`;
}

/** It stops at `ready` until a person lands it. */
export function isHeld({ review, config }: WorkflowRecord): boolean {
  return review || config.land === "branch";
}
