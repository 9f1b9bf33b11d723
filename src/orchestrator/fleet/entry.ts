import type { Plan } from "../../engine/contract/plan.ts";
import type { Workflow, WorkflowReport } from "../../engine/contract/shapes.ts";
import { taskHasEnded } from "../../engine/contract/statuses.ts";
import type { Entry, Job, Launch } from "./protocol.ts";

const WAITING = "It is waiting for a worker with room.";
const LONGEST_PURPOSE = 100;

export function withWorkflow(entry: Entry, changes: Partial<Workflow>): Entry {
  return { ...entry, report: { ...entry.report, workflow: { ...entry.report.workflow, ...changes } } };
}

/** What is known before any worker has seen the repo. */
function firstReport({ id, repo_url, goal, target = "", created_at }: Launch): WorkflowReport {
  const { purpose, phases }: Plan =
    "plan" in goal
      ? JSON.parse(goal.plan)
      : {
          purpose: goal.prompt
            .trim()
            .split(/[\r\n]/, 1)[0]
            ?.slice(0, LONGEST_PURPOSE),
          phases: [],
        };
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
  const feedback = order?.command === "workflow_feedback" ? order : undefined;
  const plans = feedback !== undefined || report.workflow.phases.length === 0;
  return withWorkflow(
    { turn, stage: "queued", checkpoint: entry?.checkpoint, setbacks: 0, report },
    {
      status: plans ? "planning" : "running",
      reason: WAITING,
      iteration: feedback?.iteration ?? report.workflow.iteration,
    },
  );
}

export function held(entry: Entry, lease: string, worker: { id: string; host: string }): Entry {
  return withWorkflow(
    { ...entry, stage: "held", lease, worker: worker.id },
    { host: worker.host, reason: `${worker.host} is cloning the repo.` },
  );
}

/** Back in the queue, with no agent left running. */
export function released(entry: Entry, why: string): Entry {
  const tasks = entry.report.tasks.map((task) => ({ ...task, alive: false, pid: undefined }));
  return withWorkflow(
    { ...entry, stage: "queued", lease: undefined, report: { ...entry.report, tasks } },
    { host: undefined, reason: `${why} ${WAITING}` },
  );
}

export function settled(entry: Entry): Entry {
  return { ...entry, stage: "settled", lease: undefined, cancelling: undefined };
}

/** Ends a workflow that no engine is running, and so no engine can end. */
export function abandoned(entry: Entry, status: "failed" | "cancelled", reason: string): Entry {
  const tasks = entry.report.tasks.map((task) =>
    taskHasEnded(task.status) ? task : { ...task, status: "cancelled" as const, alive: false, pid: undefined },
  );
  const phases = entry.report.workflow.phases.map((phase) =>
    phase.session && !taskHasEnded(phase.status) ? { ...phase, status: "cancelled" as const } : phase,
  );
  return withWorkflow(settled({ ...entry, report: { ...entry.report, tasks } }), { status, reason, phases });
}
