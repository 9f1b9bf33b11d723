import type { NeedKind } from "../contract/statuses.ts";
import { agentOf, agentOfPhase, providerOf } from "./agents.ts";
import type { Situation } from "./assess.ts";
import type { Clock } from "./clock.ts";
import { awakeSince } from "./clock.ts";
import { quoted } from "./evidence.ts";
import type { Step } from "./judge.ts";
import { LIMITS } from "./limits.ts";
import { allSettled, isMerged, phasesLeftStanding, startablePhases } from "./phases.ts";
import { awaitsPlanner, phasesToReplan } from "./replanning.ts";
import { describeVerdict, nextPhaseReviewStep, reviewsOf } from "./review.ts";
import type { TaskRecord } from "./task.ts";
import { isLost, isOpen, isOutstanding, isUnderway, standingOf } from "./task.ts";
import type { Outcome, PhaseRecord, WorkflowRecord } from "./workflow.ts";
import {
  costOf,
  currentPhases,
  followsLanding,
  isConcluded,
  isPlanOnly,
  isSupervised,
  needsSupervisor,
  tasksOf,
} from "./workflow.ts";

export type Move =
  | { type: "step"; session: string; step: Step }
  | { type: "start"; phase: string }
  | { type: "merge"; session: string }
  | { type: "release" }
  | { type: "write_plan" }
  | { type: "replan" }
  | { type: "review" }
  | { type: "land" }
  | { type: "end"; outcome: Outcome }
  | { type: "finish" }
  | { type: "retire" };

export type Action = Move & { workflow: string };

/** Everything that one repo's supervisor can see. */
export interface World {
  situations: readonly Situation[];
  /** Across all of this user's repos. */
  tasksOnHost: number;
  clock: Clock;
}

function fail(reason: string, need: NeedKind = "failed"): Move {
  return { type: "end", outcome: { status: "failed", reason, need } };
}

function overLimit(record: WorkflowRecord, clock: Clock): Move | undefined {
  const { budget_usd: budget = Infinity, timeouts } = record.config;
  const raise = `Raise the limit in the config on ${record.target}, or in .git/cosaw/config.json.`;
  const cost = costOf(record);
  if (cost > budget) {
    return fail(`Its estimated cost, $${cost.toFixed(2)}, passed the budget (budget_usd: ${budget}). ${raise}`);
  }
  const elapsed = awakeSince(Date.parse(record.started_at ?? record.created_at), clock);
  const isLate = elapsed > (timeouts.workflow ?? Infinity) * 1000;
  return isLate
    ? fail(`It passed its deadline (timeouts.workflow: ${timeouts.workflow} s) and timed out. ${raise}`)
    : undefined;
}

/** Feedback that leads to no phase leaves the earlier work as it stood. Nothing lands because of it. */
function withoutPlan(record: WorkflowRecord, lastWords: string): Outcome {
  const unchanged = `The feedback led to no change. The main session said: ${quoted(lastWords)}`;
  const earlier = phasesLeftStanding(record);
  if (followsLanding(record)) return { status: "merged", reason: unchanged };
  if (earlier.length === 0) {
    return {
      status: "failed",
      need: "no_plan",
      reason: `The main session ended with no phases. It said: "${lastWords.slice(-500)}"`,
    };
  }
  const left = earlier.filter((phase) => !isMerged(phase)).map(({ phase }) => phase);
  if (left.length > 0)
    return { status: "failed", need: "failed", reason: `${unchanged} Phase ${left.join(", ")} has still not merged.` };
  return {
    status: "ready",
    need: record.pr_url ? "pull_request" : "review",
    reason: `${unchanged} The earlier work has not landed.`,
  };
}

/** What the main session's silence means while the plan is still its to make. */
function planningMove({ record, observations, verdicts }: Situation, main: TaskRecord, clock: Clock): Move | undefined {
  if (!isUnderway(main)) {
    return fail(`The main session ended before its plan ran. ${standingOf(main).reason ?? ""}`.trim());
  }
  const signals = observations.get(main.session)?.signals;
  if (!signals || signals.failure || verdicts.get(main.session)?.status !== "idle") return undefined;
  if (currentPhases(record).length > 0) return { type: isPlanOnly(record) ? "write_plan" : "release" };
  if (main.healing.nudges > 0) return { type: "end", outcome: withoutPlan(record, signals.last_message ?? "") };
  const isDue = awakeSince(signals.active_at, clock) >= LIMITS.nudgeAfterMs.supervised;
  return isDue ? { type: "step", session: main.session, step: "nudge" } : undefined;
}

/** First come, first merged. A task that waits for a person does not hold up the rest. */
function headOfQueue(record: WorkflowRecord): Move | undefined {
  const queue = tasksOf(record).flatMap(({ session, state }) =>
    state.is === "merging" && !state.hold ? [{ session, since: state.since }] : [],
  );
  const [head] = queue.toSorted((a, b) => a.since.localeCompare(b.since));
  return head && { type: "merge", session: head.session };
}

function describeLoss(task: TaskRecord): string {
  const { status, reason = "" } = standingOf(task);
  return `${task.session} ${status === "failed" ? "failed" : "was cancelled"}. ${reason}`.trim();
}

/** What is left to do once no phase runs or can start. */
function conclusion(record: WorkflowRecord): Move | undefined {
  if (!allSettled(record) || reviewsOf(record).some(({ task }) => isOutstanding(task))) return undefined;
  const phases = currentPhases(record);
  const allMerged = phases.length > 0 && phases.every(isMerged);
  switch (record.state.is) {
    case "landing":
      return { type: "land" };
    case "running": {
      const lost = phases.flatMap(({ task }) => (task && isLost(task) ? [describeLoss(task)] : []));
      if (allMerged) return { type: "land" };
      if (phases.length === 0) return fail("Every phase was dropped.", "unrepaired");
      const open = reviewsOf(record).flatMap(({ fix, verdict }) =>
        verdict && phases.some((phase) => phase.phase === fix && !isMerged(phase))
          ? `The reviewer had asked for changes: ${describeVerdict(verdict)}`
          : [],
      );
      return fail([...lost, ...open].join(" ") || "Its phases wait for one that never merged.");
    }
    case "by_hand":
      return allMerged
        ? { type: "end", outcome: { status: "ready", reason: "Every phase has merged.", need: "review" } }
        : undefined;
    default:
      return undefined;
  }
}

/** The main session has been asked to change the plan and has not finished, so the plan may be half changed. */
function isReplanning({ record, verdicts, observations }: Situation): boolean {
  const { main, replans } = record;
  if (!main || !replans || record.state.is !== "running") return false;
  const status = verdicts.get(main.session)?.status;
  const isBackingOff = status === "idle" && observations.get(main.session)?.signals.failure !== undefined;
  return status === "running" || status === "starting" || isBackingOff;
}

function phaseReview(record: WorkflowRecord): Move | undefined {
  if (record.config.review !== "phase" || record.state.is !== "running" || allSettled(record)) return undefined;
  const { is } = nextPhaseReviewStep(record);
  return is === "review" || is === "fix" ? { type: "review" } : undefined;
}

function movesOf(situation: Situation, clock: Clock): Move[] {
  const { record, verdicts } = situation;
  const { state, main } = record;
  const steps = [...verdicts].flatMap(([session, { step }]): Move[] => (step ? [{ type: "step", session, step }] : []));
  if (state.is === "ending") return verdicts.size === 0 ? [{ type: "finish" }] : steps;
  if (!needsSupervisor(record)) return [conclusion(record) ?? { type: "retire" }];
  if (state.is === "ended") return steps;

  const planning = state.is === "planning" && main ? planningMove(situation, main, clock) : undefined;
  const replan: Move | undefined = phasesToReplan(record).length > 0 ? { type: "replan" } : undefined;
  const concluding = replan || isReplanning(situation) || awaitsPlanner(record) ? undefined : conclusion(record);
  const turningPoint = concluding ?? overLimit(record, clock) ?? planning ?? replan ?? phaseReview(record);
  if (turningPoint?.type === "end") return [turningPoint];
  return [...steps, headOfQueue(record), turningPoint].filter((move) => move !== undefined);
}

/** The providers whose API an agent is waiting out. One that has finished, or has been given up on, holds up nobody. */
function refusingProviders({ record, observations, verdicts }: Situation): string[] {
  return [...observations].flatMap(([session, { signals }]) => {
    const isRefused = signals.retrying || signals.failure?.kind === "usage_limit" || signals.failure?.kind === "busy";
    const isWaiting = isRefused && ["idle", "running"].includes(verdicts.get(session)?.status ?? "");
    return isWaiting ? providerOf(agentOf(record, session)) : [];
  });
}

/** Finished work that waits for a person's `task-merge` could otherwise keep every other workflow out for ever. */
function takesRoom({ task }: PhaseRecord): boolean {
  return task !== undefined && isOpen(task) && (task.auto_merge || standingOf(task).status !== "complete");
}

/** Oldest workflow first. A task holds its place until it is closed, so the cap bounds real processes. */
function launches({ situations, tasksOnHost }: World, ending: ReadonlySet<string>): Action[] {
  const refusing = situations.flatMap(refusingProviders);
  const replanning = situations.filter(isReplanning).map(({ record }) => record);
  const records = situations.map(({ record }) => record).toSorted((a, b) => a.created_at.localeCompare(b.created_at));
  const open = records.flatMap(({ phases }) => phases).filter(takesRoom).length;
  const actions: Action[] = [];
  for (const record of records) {
    if (isConcluded(record) || ending.has(record.id) || replanning.includes(record)) continue;
    const { max_parallel, max_agents = Infinity } = record.config;
    const room = Math.min(max_parallel - open, max_agents - tasksOnHost) - actions.length;
    const wanted = startablePhases(record).filter(
      (phase) => (phase.task || isSupervised(record)) && !refusing.includes(providerOf(agentOfPhase(record, phase))),
    );
    const phases = wanted.slice(0, Math.max(0, room));
    actions.push(...phases.map(({ phase }): Action => ({ type: "start", phase, workflow: record.id })));
  }
  return actions;
}

/** Agents that an outage stopped together continue one at a time, so as not to bring it on again. */
function staggered(actions: Action[], { situations, clock }: World): Action[] {
  const continues = (action: Action): boolean =>
    action.type === "step" && (action.step === "carry_on" || action.step === "resume_after_limit");
  const times = situations.flatMap(({ observations }) =>
    [...observations.values()].map(({ signals }) => signals.continued_at ?? 0),
  );
  const next = clock.now - Math.max(0, ...times) >= LIMITS.staggerMs ? actions.find(continues) : undefined;
  return actions.filter((action) => !continues(action) || action === next);
}

/** Pure: the record and the observations in, the next actions out. Performing any of them twice is harmless. */
export function decide(world: World): Action[] {
  const actions = world.situations.flatMap((situation) =>
    movesOf(situation, world.clock).map((move): Action => ({ ...move, workflow: situation.record.id })),
  );
  const ending = new Set(actions.filter(({ type }) => type === "end").map(({ workflow }) => workflow));
  return [...staggered(actions, world), ...launches(world, ending)];
}
