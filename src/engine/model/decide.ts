import type { Place } from "../contract/backlog.ts";
import type { NeedKind } from "../contract/statuses.ts";
import { agentOf, agentOfPhase, providerOf } from "./agents.ts";
import type { Situation } from "./assess.ts";
import { placeOf, standingInBacklog } from "./backlog.ts";
import { budgetEvent, type Day, overBudget } from "./budgets.ts";
import type { Clock } from "./clock.ts";
import { awakeSince } from "./clock.ts";
import { quoted } from "./evidence.ts";
import type { Step } from "./judge.ts";
import { LIMITS } from "./limits.ts";
import { allSettled, isMerged, isPending, mergeQueueOf, phasesLeftStanding, startablePhases } from "./phases.ts";
import { isInRound } from "./pull-request.ts";
import { awaitsPlanner, phasesToReplan } from "./replanning.ts";
import { describeVerdict, nextPhaseReviewStep, reviewsOf } from "./review.ts";
import type { ScheduleEvent } from "./schedule-transitions.ts";
import type { TaskRecord } from "./task.ts";
import { isLost, isOpen, isOutstanding, isUnderway, standingOf } from "./task.ts";
import type { Outcome, WorkflowRecord } from "./workflow.ts";
import {
  costOf,
  currentPhases,
  followsLanding,
  isConcluded,
  isFollowed,
  isPlanOnly,
  isQueued,
  isSupervised,
  needsSupervisor,
  phaseOf,
  tasksOf,
} from "./workflow.ts";

export type Move =
  | { type: "step"; session: string; step: Step }
  | { type: "start"; phase: string }
  | { type: "merge"; session: string }
  /** Set up the gates' checkouts while the agents work, unless that has been done. */
  | { type: "prepare_gate"; lanes: number }
  | { type: "release" }
  | { type: "write_plan" }
  | { type: "replan" }
  | { type: "review" }
  | { type: "land" }
  | { type: "end"; outcome: Outcome }
  | { type: "finish" }
  | { type: "retire" }
  /** Look at its pull request, if a look is due. */
  | { type: "follow" }
  /** Its turn in the backlog has come. */
  | { type: "begin" }
  | { type: "schedule"; event: ScheduleEvent }
  /** `max_parallel` holds it back, so agents that only wait should make way. */
  | { type: "want_room" };

export type Action = Move & { workflow: string };

/** Everything that one repo's supervisor can see. */
export interface World {
  situations: readonly Situation[];
  /** Across all of this user's repos. */
  day?: Day;
  /** The workflows that queued ones come after, where they are not among the situations. */
  named?: readonly Place[];
  clock: Clock;
}

const NO_SPEND: Day = { spent: 0 };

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

function headOfQueue(record: WorkflowRecord): Move | undefined {
  const [head] = mergeQueueOf(record);
  return head && { type: "merge", session: head.session };
}

function preparation({ record, verdicts }: Situation): Move | undefined {
  const { setup, gate, task_gate, max_gates = 1 } = record.config;
  const statuses = record.phases.flatMap(({ task }) => (task?.auto_merge ? verdicts.get(task.session)?.status : []));
  // Those that are still starting count, since a second round of setup would hold up the queue.
  const atWork = statuses.filter((status) => status === "running" || status === "starting");
  if (!atWork.includes("running") || setup.length === 0 || gate.length + task_gate.length === 0) return undefined;
  return { type: "prepare_gate", lanes: Math.min(max_gates, atWork.length) };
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

function isFinished({ session }: TaskRecord, { verdicts }: Situation): boolean {
  const { status, step } = verdicts.get(session) ?? {};
  return status === "complete" || status === "merging" || step === "take_verdict" || step === "confirm";
}

function hasPhasesLeft(record: WorkflowRecord): boolean {
  return currentPhases(record).some(isPending) && !allSettled(record);
}

function backlogMove(record: WorkflowRecord, { situations, named = [], day = NO_SPEND }: World): Move | undefined {
  const records = situations.map((situation) => situation.record);
  const places = [...records.map(placeOf), ...named];
  const standing = standingInBacklog(record, records, (id) => places.find((place) => place.id === id));
  const held_by = standing.held_by ?? (overBudget(record, day) && "It waits, since the daily budget is used up.");
  if (!held_by && !record.pause) return { type: "begin" };
  const isKnown = record.backlog?.held_by === held_by && record.backlog?.position === standing.position;
  return isKnown ? undefined : { type: "schedule", event: { type: "backlog_noted", change: { ...standing, held_by } } };
}

/** No agent has more to do, unless landing calls for one. What is left costs nothing, so no budget stops it. */
function isAllButLanded(situation: Situation): boolean {
  const { record } = situation;
  const isDone = tasksOf(record).every(
    (task) => task.role === "main" || !isUnderway(task) || isFinished(task, situation),
  );
  return isDone && record.state.is !== "planning" && !hasPhasesLeft(record);
}

/** Its sessions are only seen to their rest. If it is a budget that stops it, finished work still merges. */
function whilePaused(situation: Situation, steps: readonly Move[], budgeting: readonly Move[]): Move[] {
  const { record } = situation;
  const resting = steps.filter((move) => move.type === "step" && move.step !== "launch");
  if (record.pause?.kind === "paused") return resting;
  if (isAllButLanded(situation)) return [{ type: "schedule", event: { type: "unpaused" } }];
  return [...resting, ...budgeting, headOfQueue(record)].filter((move) => move !== undefined);
}

function following(record: WorkflowRecord): Move[] {
  return isFollowed(record) || isInRound(record) ? [{ type: "follow" }] : [];
}

function movesOf(situation: Situation, world: World): Move[] {
  const { record, verdicts } = situation;
  const { clock, day = NO_SPEND } = world;
  if (isQueued(record)) return [backlogMove(record, world)].filter((move) => move !== undefined);
  const { state, main } = record;
  const steps = [...verdicts].flatMap(([session, { step }]): Move[] => (step ? [{ type: "step", session, step }] : []));
  if (state.is === "ending") return verdicts.size === 0 ? [{ type: "finish" }] : steps;
  if (!needsSupervisor(record)) return [conclusion(record) ?? { type: "retire" }];
  if (state.is === "ended") return steps;

  const event = budgetEvent(record, day);
  const budgeting: Move[] = event ? [{ type: "schedule", event }] : [];
  if (record.pause) return whilePaused(situation, steps, budgeting);

  const planning = state.is === "planning" && main ? planningMove(situation, main, clock) : undefined;
  const replan: Move | undefined = phasesToReplan(record).length > 0 ? { type: "replan" } : undefined;
  const concluding = replan || isReplanning(situation) || awaitsPlanner(record) ? undefined : conclusion(record);
  const turningPoint = concluding ?? overLimit(record, clock) ?? planning ?? replan ?? phaseReview(record);
  if (turningPoint?.type === "end") return [turningPoint];
  const moves = [...steps, headOfQueue(record) ?? preparation(situation), turningPoint].filter(
    (move) => move !== undefined,
  );
  if (event?.type !== "paused") return [...moves, ...budgeting];
  return isAllButLanded(situation) ? moves : budgeting;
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
function tasksTakingRoom({ record, observations }: Situation): number {
  return record.phases.filter(
    ({ task }) =>
      task &&
      isOpen(task) &&
      observations.get(task.session)?.signals.parking !== "done" &&
      (task.auto_merge || standingOf(task).status !== "complete"),
  ).length;
}

/**
 * Keeps to `max_parallel`: parked tasks first, then the oldest workflow's. A task holds its place until it is closed or
 * parked, so the cap bounds real processes. `max_agents` is kept to as each is performed, under the host's lock.
 */
function withLaunches(actions: readonly Action[], { situations }: World): Action[] {
  const refusing = situations.flatMap(refusingProviders);
  const stops = (action: Action): boolean =>
    action.type === "end" || (action.type === "schedule" && action.event.type === "paused");
  const records = situations
    .filter((situation) => !isReplanning(situation))
    .map(({ record }) => record)
    .filter((record) => !isConcluded(record) && !record.pause && !record.backlog)
    .filter(({ id }) => !actions.some((action) => action.workflow === id && stops(action)))
    .toSorted((a, b) => a.created_at.localeCompare(b.created_at));
  const starts = records.flatMap((record) =>
    startablePhases(record)
      .filter(
        (phase) => (phase.task || isSupervised(record)) && !refusing.includes(providerOf(agentOfPhase(record, phase))),
      )
      .map(({ phase }): Action => ({ type: "start", phase, workflow: record.id })),
  );
  let open = situations.reduce((sum, situation) => sum + tasksTakingRoom(situation), 0);
  return [...actions, ...starts].map((action) => {
    const record = situations.find((situation) => situation.record.id === action.workflow)?.record;
    const resumesTask = action.type === "step" && action.step === "unpark" && record && phaseOf(record, action.session);
    if (!record || !(action.type === "start" || resumesTask)) return action;
    if (open >= record.config.max_parallel) return { type: "want_room", workflow: action.workflow };
    open++;
    return action;
  });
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
    [...movesOf(situation, world), ...following(situation.record)].map(
      (move): Action => ({ ...move, workflow: situation.record.id }),
    ),
  );
  return withLaunches(staggered(actions, world), world);
}
