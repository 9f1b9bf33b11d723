import type { Thresholds } from "../contract/shapes.ts";
import { hasEnded, type WorkflowStatus } from "../contract/statuses.ts";
import { isOutstanding, tasksOf, type WorkflowRecord } from "../store/record.ts";
import { amend } from "./amend.ts";
import type { Clock } from "./clock.ts";
import { awakeSince, TICK_MS } from "./clock.ts";
import { judge, type Verdict } from "./judge.ts";
import { LIMITS } from "./limits.ts";
import type { Observations } from "./observation.ts";
import { currentPhases, startablePhases } from "./phases.ts";

export interface Surroundings {
  thresholds: Thresholds;
  clock: Clock;
}

/** A workflow as it stands: its record, what was seen of its sessions, and what that amounts to. */
export interface Situation {
  record: WorkflowRecord;
  observations: Observations;
  verdicts: ReadonlyMap<string, Verdict>;
  clock: Clock;
}

export function situationOf(record: WorkflowRecord, observations: Observations, surroundings: Surroundings): Situation {
  const verdicts = new Map<string, Verdict>();
  for (const task of tasksOf(record)) {
    const seen = observations.get(task.session);
    if (seen) {
      verdicts.set(
        task.session,
        judge({ ...seen, ...surroundings, task, isMain: task === record.main, config: record.config }),
      );
    }
  }
  return { record, observations, verdicts, clock: surroundings.clock };
}

const WAITING =
  "Waiting to launch: other workflows' agents fill max_parallel or max_agents, or are waiting out a rate limit. See task-list.";

/** Said only once the wait has lasted, or it would flash up before every launch. */
function waitingReason(record: WorkflowRecord, clock: Clock): string | undefined {
  const isWaiting =
    record.released && startablePhases(record).length > 0 && record.phases.every(({ task }) => task?.closed ?? true);
  const hasLasted = record.reason === WAITING || clock.now - Date.parse(record.updated_at) > TICK_MS;
  return isWaiting && hasLasted ? WAITING : undefined;
}

function workflowStatus({ record, observations, verdicts, clock }: Situation): {
  status: WorkflowStatus;
  reason?: string;
} {
  if (hasEnded(record.status) || record.ending) return record;
  if (record.halt) return { status: "needs_input", reason: record.halt };

  // A question goes to the main session first; the person is asked only if it lets the question pass.
  const mainStatus = record.main && verdicts.get(record.main.session)?.status;
  const mainMayAnswer = mainStatus === "running" || mainStatus === "starting";
  for (const { session, halt } of tasksOf(record)) {
    const { status, reason } = verdicts.get(session) ?? { status: halt && "needs_input", reason: halt };
    const { blocked, active_at = 0 } = observations.get(session)?.signals ?? {};
    const isWithMain = blocked && mainMayAnswer && awakeSince(active_at, clock) < LIMITS.mainAnswersMs;
    if (status !== "needs_input" || isWithMain) continue;
    return { status, reason: `${session}: ${reason}` };
  }

  const paused = [...observations].find(([, { signals }]) => signals.failure?.kind === "usage_limit");
  const reason = paused ? verdicts.get(paused[0])?.reason : waitingReason(record, clock);
  if (record.main && !record.released && !record.land_requested) {
    return { status: currentPhases(record).some(({ task }) => task) ? "running" : "planning", reason };
  }
  const underway = record.released || record.land_requested || tasksOf(record).some(isOutstanding);
  return { status: underway ? "running" : "open", reason };
}

/** Writes the statuses that the situation implies into its record. */
export function applyVerdicts(situation: Situation): void {
  const { record, observations, verdicts } = situation;
  for (const task of tasksOf(record)) {
    const verdict = verdicts.get(task.session);
    const signals = observations.get(task.session)?.signals;
    if (!verdict || !signals) continue;
    task.status = verdict.status;
    task.reason = verdict.reason;
    task.cost_usd = Math.max(task.cost_usd, signals.cost_usd);
  }
  const { status, reason } = workflowStatus(situation);
  amend(record, { status, reason });
}
