import { titleOf } from "../../engine/contract/names.ts";
import type { Plan } from "../../engine/contract/plan.ts";
import type { Workflow, WorkflowReport } from "../../engine/contract/shapes.ts";
import { endedFromOutside } from "../service/endings.ts";
import type { Entry, Job, Launch } from "./protocol.ts";

const WAITING = "It is waiting for a worker with room.";

export function withWorkflow(entry: Entry, changes: Partial<Workflow>): Entry {
  return { ...entry, report: { ...entry.report, workflow: { ...entry.report.workflow, ...changes } } };
}

/** The fleet's own word on how a workflow stands, which takes the place of the engine's. */
export function withReason(entry: Entry, reason: string): Entry {
  return withWorkflow(entry, { reason, need: undefined });
}

/** What is known before any worker has seen the repo. */
function firstReport({ id, repo_url, goal, target = "", created_at }: Launch): WorkflowReport {
  const { purpose, phases }: Plan = "plan" in goal ? JSON.parse(goal.plan) : { purpose: titleOf(goal), phases: [] };
  const workflow: Workflow = {
    id,
    purpose,
    status: "open",
    repo: repo_url,
    target,
    branch: `cosaw/${id}/integration`,
    // Only the repo can say otherwise, and nothing has merged unchecked so far.
    gated: true,
    iteration: 1,
    cost_usd: 0,
    created_at,
    updated_at: created_at,
    phases: phases.map(({ phase, slug, after = [] }) => ({
      phase,
      slug,
      after,
      status: "pending",
      iteration: 1,
    })),
  };
  return { workflow, tasks: [] };
}

/**
 * The entry once a job is in the queue. The orchestrator applies it after it publishes the job, and so does the
 * worker that gets the job, so a crash between the two steps loses nothing.
 */
export function queued(entry: Entry | undefined, { turn, order }: Job, launch: Launch): Entry {
  if (entry && entry.turn >= turn) return entry;
  const report = entry?.report ?? firstReport(launch);
  const { queue, after, behind = [] } = launch;
  if ((queue || after) && !entry?.checkpoint) {
    const place = { status: "open", queued: true, after, reason: "It is in the backlog.", need: undefined } as const;
    return withWorkflow({ turn, stage: "queued", setbacks: 0, behind, report }, place);
  }
  const feedback = order?.command === "workflow_feedback" ? order : undefined;
  const plans = feedback !== undefined || report.workflow.phases.length === 0;
  return withWorkflow(
    { turn, stage: "queued", checkpoint: entry?.checkpoint, setbacks: 0, report },
    {
      status: plans ? "planning" : "running",
      reason: WAITING,
      need: undefined,
      iteration: feedback?.iteration ?? report.workflow.iteration,
    },
  );
}

export function leftBacklog(entry: Entry): Entry {
  if (!entry.behind) return entry;
  const status = entry.report.workflow.phases.length === 0 ? "planning" : "running";
  const place = { status, queued: undefined, position: undefined, paused: undefined, reason: WAITING } as const;
  return withWorkflow({ ...entry, behind: undefined }, place);
}

export function held(entry: Entry, lease: string, worker: { id: string; host: string }): Entry {
  return withWorkflow(
    { ...leftBacklog(entry), stage: "held", lease, worker: worker.id },
    { host: worker.host, reason: `${worker.host} is cloning the repo.`, need: undefined },
  );
}

/** Back in the queue, with no agent left running. */
export function released(entry: Entry, why: string): Entry {
  const tasks = entry.report.tasks.map((task) => ({ ...task, alive: false, pid: undefined }));
  return withWorkflow(
    { ...entry, stage: "queued", lease: undefined, report: { ...entry.report, tasks } },
    { host: undefined, reason: `${why} ${WAITING}`, need: undefined },
  );
}

export function settled(entry: Entry): Entry {
  return { ...entry, stage: "settled", lease: undefined, cancelling: undefined };
}

export function abandoned(entry: Entry, status: "failed" | "cancelled", reason: string): Entry {
  return settled({ ...entry, report: endedFromOutside(leftBacklog(entry).report, status, reason), behind: undefined });
}
