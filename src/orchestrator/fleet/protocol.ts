import type { CommandName } from "../../engine/contract/commands/index.ts";
import type { LaunchOptions } from "../../engine/contract/launch-options.ts";
import type { AskedGoal } from "../../engine/contract/names.ts";
import type { Task, WorkflowReport } from "../../engine/contract/shapes.ts";
import type { Failure } from "../../host/failure.ts";
import { Refusal } from "../../host/refusal.ts";
import type { MetricPoint } from "../shapes.ts";

/** The version of everything that the fleet stores in NATS, or sends through it. */
const FLEET_FORMAT = 1;

export const SUBJECTS = {
  /** The work queue. */
  jobs: "cosaw.jobs",
  metrics: "cosaw.metrics",
  /** Reads of an ended workflow, which any worker can answer from its checkpoint. */
  anyWorker: "cosaw.reads",
  calls: (worker: string): string => `cosaw.workers.${worker}.calls`,
  /** Answered only while the lease's holder is at work. It also makes the holder look at its entry. */
  nudges: (lease: string): string => `cosaw.leases.${lease}`,
};

/** How a workflow was asked for. It is written once. */
export interface Launch extends LaunchOptions {
  id: string;
  repo_url: string;
  /** A plan is its JSON text. */
  goal: AskedGoal | { plan: string };
  /** The workflows that had not ended on its target when it was queued, in order. */
  behind?: string[];
  created_at: string;
}

/** What sets an ended workflow going again. */
export type Order =
  | { command: "workflow_run" | "workflow_land" }
  | { command: "workflow_feedback"; text: string; iteration: number }
  | { command: "task_retry"; phase: string };

/** A worker's work on a workflow, from its start or an order until it ends. `turn` counts a workflow's jobs from 1. */
export interface Job {
  id: string;
  turn: number;
  order?: Order;
}

/** Where a workflow stands. It only ever changes by compare-and-set. */
export interface Entry {
  turn: number;
  stage: "queued" | "held" | "settled";
  /** Names one worker's hold on it. Whoever finds another name here has lost the workflow. */
  lease?: string;
  /** The worker that has it or, once it has ended, a clone of it. */
  worker?: string;
  /** The checkpoint that was last pushed. */
  checkpoint?: string;
  cancelling?: boolean;
  /** While it is in the backlog: the workflows before it. */
  behind?: string[];
  /** How often in this turn a worker could not get it going. */
  setbacks: number;
  report: WorkflowReport;
}

/** A command for a worker's engine. A session goes by its phase, since its name differs from host to host. */
export interface Call {
  command: CommandName;
  workflow_id: string;
  phase?: string;
  options: Record<string, unknown>;
}

export type Reply = { output: unknown } | (Omit<Failure, "code"> & { code?: string });

export type SessionKey = Pick<Task, "workflow_id" | "role" | "phase" | "slug">;

export interface Samples {
  points: { of: SessionKey; point: MetricPoint }[];
}

/** A phase's id cannot begin with a dash, so the other roles' ids are nobody else's. */
export function phaseIdOf({ role, phase, slug }: Pick<Task, "role" | "phase" | "slug">): string {
  return { task: phase, main: "-main", reviewer: `-review-${slug}` }[role];
}

export function encode(value: object): string {
  return JSON.stringify({ format: FLEET_FORMAT, ...value });
}

export function decode<T>(message: { string(): string }): T {
  const { format, ...value } = JSON.parse(message.string()) as { format: number };
  if (format <= FLEET_FORMAT) return value as T;
  throw new Refusal(
    "conflict",
    `The fleet holds data of format ${format}, and this release reads up to ${FLEET_FORMAT}. It is untouched. Upgrade COSAW here.`,
  );
}
