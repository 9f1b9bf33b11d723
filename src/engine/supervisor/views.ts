import { join } from "node:path";
import { messageOf } from "../../host/refusal.ts";
import type { Pane } from "../../host/tmux.ts";
import type { Phase, Task, Workflow, WorkflowReport } from "../contract/shapes.ts";
import { agentOf } from "../model/agents.ts";
import { assessed, type Situation, situationOf } from "../model/assess.ts";
import { branchOf, integrationBranch } from "../model/branches.ts";
import { evidenceOf } from "../model/evidence.ts";
import type { Observations } from "../model/observation.ts";
import { skippedPhases } from "../model/phases.ts";
import { explainTask, explainWorkflow } from "../model/shown.ts";
import type { TaskRecord } from "../model/task.ts";
import { endedAt, isOpen, standingOf } from "../model/task.ts";
import type { PhaseRecord, WorkflowRecord } from "../model/workflow.ts";
import {
  costOf,
  isPlanOnly,
  isQueued,
  isSandboxed,
  landingsOf,
  phaseOf,
  reviewNumber,
  statusOf,
  tasksOf,
} from "../model/workflow.ts";
import { observe } from "../session/observe.ts";
import { type Engine, Runtime } from "../session/runtime.ts";
import { readClock } from "../store/clock.ts";
import { localOwner, ownerOf } from "../store/owner.ts";
import { refusedHosts } from "../store/refused-hosts.ts";
import { readRoom } from "../store/room.ts";
import { readThresholds } from "../store/thresholds.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { supervisorFiles } from "./presence.ts";

/** A workflow as it is at this moment, for showing. */
export interface Current {
  store: WorkflowStore;
  record: WorkflowRecord;
  /** Absent when its agents are not this host's to see. */
  observations?: Observations;
}

/** The record is read before the panes, so a session that it calls live was started before they were listed. */
export async function currentSituation(
  runtime: Runtime,
  listPanes = (): Promise<Pane[]> => runtime.tmux.listPanes(),
): Promise<Situation> {
  const { store, owner } = runtime;
  const record = store.read();
  const panes = tasksOf(record).some(isOpen) ? await listPanes() : [];
  const clock = readClock(supervisorFiles(store.repo, owner).clock);
  return situationOf(record, observe(runtime, record, panes), {
    thresholds: readThresholds(store.repo.home),
    clock,
    room: readRoom(store.repo, owner.worktrees),
  });
}

/** Statuses are judged afresh, as the supervisor will judge them, so no command ever sees a stale one. */
export async function readCurrent(engine: Engine, store: WorkflowStore): Promise<Current> {
  if (store.isSnapshot) return { store, record: store.read(), observations: new Map() };
  if (!store.isActive() || !localOwner(store)) return { store, record: store.read() };
  return { store, ...assessed(await currentSituation(new Runtime(engine, store))) };
}

/** Newest first. A record that cannot be read is left out, with a warning. */
export async function readAllCurrent(engine: Engine, stores: readonly WorkflowStore[]): Promise<Current[]> {
  const outcomes = await Promise.allSettled(stores.map((store) => readCurrent(engine, store)));
  for (const outcome of outcomes) {
    if (outcome.status === "rejected") engine.warn?.(`Left out: ${messageOf(outcome.reason)}`);
  }
  const all = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
  return all.sort((a, b) => b.record.created_at.localeCompare(a.record.created_at));
}

function dollars(amount: number): number {
  return Math.round(amount * 10_000) / 10_000;
}

export function planFileOf(store: WorkflowStore): string {
  return store.localPath("plan.yaml");
}

function viewPhase(record: WorkflowRecord, phase: PhaseRecord, skipped: ReadonlyMap<string, string>): Phase {
  const { phase: id, slug, after, checks, may_change, agent, model, iteration, task, dropped } = phase;
  const cause = skipped.get(id);
  const whySkipped =
    dropped === undefined
      ? cause && `It comes after phase ${cause}, which did not merge.`
      : `It was dropped: ${dropped}`;
  const standing = whySkipped
    ? { status: "skipped" as const, reason: whySkipped }
    : task && { status: standingOf(task).status, ...explainTask(record, task) };
  return {
    phase: id,
    slug,
    after,
    status: "pending",
    ...standing,
    session: task?.session,
    checks,
    may_change,
    agent,
    model,
    iteration,
  };
}

export function viewWorkflow({ store, record }: Current): Workflow {
  const status = statusOf(record);
  const { id, purpose, target, iteration, pr_url, pull, created_at, updated_at } = record;
  const skipped = skippedPhases(record);
  // A pull request may be squashed or rebased, so its commits are not the target's.
  const landed = status === "merged" && !store.isSnapshot && !pull ? landingsOf(record).at(-1) : undefined;
  const own = landed && { from: landed.from, to: landed.to };
  return {
    id,
    purpose,
    status,
    ...explainWorkflow(record, planFileOf(store)),
    ...(isQueued(record) && { queued: true, position: record.backlog?.position }),
    after: record.options.after,
    paused: record.pause && true,
    budget_usd: record.options.budget,
    undoes: record.undoes,
    undone_by: record.undone_by,
    issue_url: record.issue_url,
    repo: store.repo.root,
    target,
    branch: integrationBranch(id),
    gated: record.config.gate.length > 0,
    sandboxed: isSandboxed(record),
    refused_hosts: record.config.sandbox && !store.isSnapshot ? refusedHosts(store) : undefined,
    iteration,
    main_session: record.main?.session,
    landed: own && (record.gated?.shared ? { ...record.gated.shared, own } : own),
    evidence: evidenceOf(record),
    pr_url,
    pr: pull && pr_url ? { url: pr_url, state: pull.state, checks: pull.checks, round: pull.round } : undefined,
    plan_file: isPlanOnly(record) && status === "ready" ? planFileOf(store) : undefined,
    host: ownerOf(store)?.host,
    cost_usd: dollars(costOf(record)),
    unpriced: tasksOf(record).some(({ unpriced }) => unpriced) || undefined,
    created_at,
    updated_at,
    ended_at: record.state.is === "ended" ? record.state.at : undefined,
    phases: record.phases.map((phase) => viewPhase(record, phase, skipped)),
  };
}

export function viewTask({ store, record, observations }: Current, task: TaskRecord): Task {
  const { session, role, attempts, started_at } = task;
  const phase = phaseOf(record, session);
  const pane = observations?.get(session)?.pane;
  const worktrees = ownerOf(store)?.worktrees;
  // Another host's agents cannot be seen from here, and must not be taken for dead.
  const alive = observations ? pane !== undefined && !pane.dead : isOpen(task);
  return {
    session,
    role,
    agent: agentOf(record, session).name,
    unpriced: task.unpriced,
    workflow_id: record.id,
    phase: phase?.phase ?? (role === "main" ? "main" : "review"),
    slug: phase?.slug ?? (role === "main" ? "main" : String(reviewNumber(record, session))),
    status: standingOf(task).status,
    ...explainTask(record, task),
    alive,
    parked: observations?.get(session)?.signals.parking && isOpen(task) ? true : undefined,
    pid: alive ? pane?.pid : undefined,
    auto_merge: task.auto_merge,
    branch: branchOf(record, session),
    worktree: worktrees ? join(worktrees, session) : "",
    attempts,
    cost_usd: dollars(task.cost_usd),
    started_at,
    delivered_at: task.receipt?.at,
    ended_at: endedAt(task),
  };
}

export function viewReport(current: Current): WorkflowReport {
  return {
    workflow: viewWorkflow(current),
    tasks: tasksOf(current.record).map((task) => viewTask(current, task)),
  };
}
