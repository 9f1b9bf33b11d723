import type { NeedKind } from "../contract/statuses.ts";
import type { Config } from "./config.ts";
import { allSettled, isPending, phasesLeftStanding, unmetDependencies } from "./phases.ts";
import { nextPlan, type PlanEvent } from "./plan-transitions.ts";
import { nextPullRequest, type PullRequestEvent } from "./pull-request.ts";
import { nextSchedule, type ScheduleEvent } from "./schedule-transitions.ts";
import { isLost, isOpen, isUnderway, newTask, type Standing, standingOf, type TaskRecord } from "./task.ts";
import { ended, nextTask, queued, reopened, type TaskEvent } from "./task-transitions.ts";
import {
  currentPhases,
  followsLanding,
  type Gated,
  isConcluded,
  isPlanOnly,
  isQueued,
  landingOf,
  landingsOf,
  type Mode,
  modeOf,
  type Notice,
  type Outcome,
  type PhaseRecord,
  phaseOf,
  statusOf,
  taskOf,
  tasksOf,
  type WorkflowRecord,
  wayOf,
  withPhase,
} from "./workflow.ts";

export type NewPhase = Omit<PhaseRecord, "iteration" | "task">;

export type WorkflowEvent =
  | { type: "phase_added"; phase: NewPhase }
  /** A main session is to plan the goal or, once the workflow has ended, the feedback on it. */
  | { type: "planning_began"; session: string; plan_only?: boolean }
  /** Its phases are the supervisor's to run. */
  | { type: "run_began" }
  /** `restart`: its branch was deleted on landing, and begins again at this commit. */
  | { type: "reconfigured"; config: Config; restart?: string }
  /** The supervisor has found room for a phase. */
  | { type: "task_admitted"; phase: string; session: string }
  | { type: "task_launched"; phase: string; session: string; base?: string; caveman?: boolean }
  /** A launch by hand failed before any work was done. */
  | { type: "launch_undone"; session: string; drops_phase: boolean }
  | { type: "observed"; standings: Record<string, Standing>; notice?: Notice }
  | { type: "landing_requested" }
  | { type: "gated"; gated: Gated }
  | { type: "repair_added"; phase: NewPhase }
  | { type: "halted"; kind: NeedKind; cause: string }
  | { type: "ending_began"; outcome: Outcome }
  /** Its last session has closed. */
  | { type: "ended"; outcome: Outcome }
  | { type: "undone"; by: string | undefined }
  /** Another host has it now, where its sessions have these names and no agents. */
  | { type: "moved_here"; sessions: Record<string, string> };

export type Event = WorkflowEvent | PlanEvent | PullRequestEvent | ScheduleEvent | TaskEvent;

function withTasks(record: WorkflowRecord, change: (task: TaskRecord) => TaskRecord): WorkflowRecord {
  const phases = record.phases.map((phase) => (phase.task ? { ...phase, task: change(phase.task) } : phase));
  const reviews = record.reviews?.map((review) => ({ ...review, task: change(review.task) }));
  return { ...record, main: record.main && change(record.main), phases, reviews };
}

/** A workflow that has been given something to do goes on as it went before it stopped. */
function underway(record: WorkflowRecord, at: string): WorkflowRecord {
  const { state, main } = record;
  if (state.is === "halted") return { ...record, state: state.during };
  if (state.is !== "ended") return statusOf(record) === "open" ? { ...record, started_at: at } : record;
  const hasLostPlanner = state.from.is === "planning" && !(main && isUnderway(main));
  return { ...record, state: hasLostPlanner ? { is: "by_hand" } : state.from, started_at: at };
}

function phaseAdded(record: WorkflowRecord, added: NewPhase): WorkflowRecord {
  if (record.phases.some(({ phase }) => phase === added.phase)) return record;
  const phases = [...record.phases, { ...added, iteration: record.iteration }];
  // One that had ended has more to do now, but nothing starts until someone says so.
  const reopens = record.state.is === "ended" && !isPlanOnly(record);
  return { ...record, phases, state: reopens ? { is: "by_hand" } : record.state };
}

function planningBegan(record: WorkflowRecord, session: string, planOnly: boolean, at: string): WorkflowRecord {
  const isFeedback = record.state.is === "ended";
  if (record.backlog) return record;
  if (!isFeedback && (record.state.is !== "by_hand" || tasksOf(record).length > 0)) return record;
  return {
    ...record,
    state: { is: "planning", plan_only: planOnly },
    iteration: record.iteration + (isFeedback ? 1 : 0),
    from_goal: isFeedback ? record.from_goal : true,
    landed_iteration: statusOf(record) === "merged" ? record.iteration : record.landed_iteration,
    replans: undefined,
    pull: record.pull && { ...record.pull, is_behind: undefined },
    objection: undefined,
    main: { ...newTask(session, "main", at), cost_usd: record.main?.cost_usd ?? 0 },
    started_at: at,
  };
}

function withMode(record: WorkflowRecord, mode: Mode): WorkflowRecord {
  const { state } = record;
  return { ...record, state: state.is === "landing" ? { ...state, from: mode } : mode };
}

function runBegan(stopped: WorkflowRecord, at: string): WorkflowRecord {
  const record = underway(stopped, at);
  if (currentPhases(record).length === 0 || isQueued(record)) return record;
  return withTasks(withMode(record, { is: "running" }), (task) => {
    if (task.role !== "task") return task;
    return task.state.is === "complete" ? queued(task, at) : { ...task, auto_merge: true };
  });
}

function taskAdmitted(record: WorkflowRecord, id: string, session: string, at: string): WorkflowRecord {
  const phase = record.phases.find((each) => each.phase === id);
  if (
    !phase ||
    phase.dropped !== undefined ||
    isConcluded(record) ||
    record.pause ||
    record.backlog ||
    !isPending(phase) ||
    unmetDependencies(record, phase).length > 0
  )
    return record;
  const task = phase.task ?? { ...newTask(session, "task", at, true), conflicts: phase.conflicts };
  return withPhase(record, id, { task: { ...task, state: { is: "starting" } } });
}

/** Why a phase cannot be launched by hand, as the rest of a sentence about it. */
export function obstacleToLaunch(record: WorkflowRecord, phase: PhaseRecord): string | undefined {
  const { task } = phase;
  if (isPlanOnly(record)) return "is only being planned";
  if (record.backlog) return "belongs to a workflow that has not left the backlog";
  if (record.pause) return "belongs to a workflow that is paused";
  if (phase.dropped !== undefined) return "has been dropped";
  if (record.state.is === "ending") return "belongs to a workflow that is just ending";
  if (task && (isOpen(task) || task.state.is === "merging" || task.state.is === "merged")) {
    return `is already ${standingOf(task).status}, as ${task.session}`;
  }
  const unmet = unmetDependencies(record, phase);
  return unmet.length > 0 ? `comes after phase ${unmet.join(", ")}, which has not merged yet` : undefined;
}

function taskLaunched(stopped: WorkflowRecord, event: Event & { type: "task_launched" }, at: string): WorkflowRecord {
  const phase = stopped.phases.find((each) => each.phase === event.phase);
  if (!phase || obstacleToLaunch(stopped, phase)) return stopped;
  const record = underway(stopped, at);
  // In a workflow that runs by itself, nobody would be there to merge it.
  const autoMerge = modeOf(record.state).is !== "by_hand";
  const task = phase.task
    ? reopened(phase.task)
    : { ...newTask(event.session, "task", at, autoMerge), conflicts: phase.conflicts, base: event.base };
  return withPhase(record, phase.phase, {
    task: { ...task, state: { is: "starting" } },
    caveman: event.caveman ?? phase.caveman,
    iteration: record.iteration,
  });
}

function launchUndone(record: WorkflowRecord, session: string, dropsPhase: boolean): WorkflowRecord {
  const phase = phaseOf(record, session);
  if (!phase?.task || !isLost(phase.task) || isOpen(phase.task)) return record;
  if (dropsPhase) return { ...record, phases: record.phases.filter((each) => each !== phase) };
  return withPhase(record, phase.phase, { task: undefined });
}

function observed(record: WorkflowRecord, { standings, notice }: Event & { type: "observed" }): WorkflowRecord {
  const isQuiet = isConcluded(record) || record.state.is === "halted";
  return withTasks({ ...record, notice: isQuiet ? undefined : notice }, (task) => {
    const seen = standings[task.session];
    return seen && task.state.is === "live" && !task.state.hold ? { ...task, state: { is: "live", seen } } : task;
  });
}

function landingRequested(record: WorkflowRecord, at: string): WorkflowRecord {
  const { state } = record;
  if (statusOf(record) === "merged" || record.backlog || !allSettled(record)) return record;
  const earlier = landingOf(state);
  const wasTold = state.is === "ended" && state.outcome.need === "rewritten";
  const landing = earlier ?? { is: "landing", from: modeOf(state), repaired: false, accepts_rewrite: wasTold };
  return { ...underway(record, at), state: landing };
}

function repairAdded(record: WorkflowRecord, phase: NewPhase): WorkflowRecord {
  const added = withMode(phaseAdded(record, phase), { is: "running" });
  return added.state.is === "landing" ? { ...added, state: { ...added.state, repaired: true } } : added;
}

/** Feedback on landed work led to no phase, so what landed stands. */
function needsNoChange(record: WorkflowRecord): boolean {
  return followsLanding(record) && currentPhases(record).length === 0;
}

/** Marks every session for closing. The status changes only once they are closed, so an ended workflow has no process. */
function endingBegan(record: WorkflowRecord, outcome: Outcome, at: string): WorkflowRecord {
  const { state } = record;
  if (outcome.status === "merged" && !record.gated && !needsNoChange(record)) return record;
  // A cancellation that came too late to keep the target from moving must not hide that it has.
  if (state.is === "ending" && outcome.status !== "merged") return record;
  if (state.is === "ended" && !(state.outcome.status === "ready" && outcome.status === "cancelled")) return record;
  const succeeded = outcome.status === "merged" || outcome.status === "ready";
  // They become this iteration's, so that they can still be landed, retried or dropped.
  const standing = phasesLeftStanding(record);
  const phases = record.phases.map((phase) =>
    standing.includes(phase) ? { ...phase, iteration: record.iteration } : phase,
  );
  return withTasks(
    { ...record, phases, state: { is: "ending", from: modeOf(state), outcome }, notice: undefined, pause: undefined },
    (task) => {
      if (!isUnderway(task)) return task;
      if (task.role === "main" && succeeded) return { ...task, state: { is: "complete", open: isOpen(task), at } };
      return ended(task, "cancelled", at, outcome.status === "failed" ? "Its workflow failed." : undefined);
    },
  );
}

/** Finished work goes on to the queue. The rest gets a new agent, with the attempts that it had left. */
function movedHere(record: WorkflowRecord, sessions: Record<string, string>, at: string): WorkflowRecord {
  const state = record.state.is === "halted" ? record.state.during : record.state;
  return withTasks({ ...record, state, notice: undefined, started_at: at }, (before) => {
    const task = { ...before, session: sessions[before.session] ?? before.session };
    if (task.state.is === "merging") return { ...task, state: { is: "merging", since: task.state.since, open: false } };
    if ("open" in task.state) return { ...task, state: { ...task.state, open: false } };
    return { ...reopened({ ...task, state: { is: "waiting" } }), attempts: task.attempts };
  });
}

function taskChanged(record: WorkflowRecord, event: TaskEvent, at: string): WorkflowRecord {
  const before = taskOf(record, event.session);
  const givesWork = event.type === "task_retried" || event.type === "task_queued";
  const phase = phaseOf(record, event.session);
  const isDropped = phase?.dropped !== undefined;
  if (givesWork && (record.state.is === "ending" || isDropped)) return record;
  const after = nextTask(before, event, at, record.config.max_attempts);
  const changed = withTasks(record, (task) => (task === before ? after : task));
  // A drop that came too late to keep the work out must not hide that it has merged.
  if (isDropped && after.state.is === "merged") return withPhase(changed, phase?.phase, { dropped: undefined });
  if (!givesWork || after === before) return changed;
  const wasIdle = statusOf(record) === "open";
  const current = withPhase(changed, phase?.phase, {
    iteration: record.iteration,
    with_planner: undefined,
  });
  return underway(wasIdle ? { ...current, started_at: at } : current, at);
}

/** These start or steer work, which a workflow that is closing its sessions takes no more of. */
const TOO_LATE_WHILE_ENDING: ReadonlySet<Event["type"]> = new Set(["run_began", "landing_requested", "planning_began"]);
/** These come from a landing, which the workflow's end overtakes. */
const TOO_LATE_ONCE_CONCLUDED: ReadonlySet<Event["type"]> = new Set([
  "gated",
  "repair_added",
  "review_answered",
  "objected",
  "halted",
]);

function reconfigured(record: WorkflowRecord, { config, restart }: Event & { type: "reconfigured" }): WorkflowRecord {
  const comesLate = config.sandbox && !record.config.sandbox && tasksOf(record).length > 0;
  return {
    ...record,
    config,
    ...(comesLate && { ran_unconfined: true }),
    ...(restart && { base: restart, gated: undefined, landings: landingsOf(record) }),
  };
}

/**
 * The only way in which a workflow's record changes. It is pure, and an event that does not apply changes nothing, so
 * events may come late, twice or from several processes.
 */
export function transition(record: WorkflowRecord, event: Event, at: string): WorkflowRecord {
  const { state } = record;
  if (state.is === "ending" && TOO_LATE_WHILE_ENDING.has(event.type)) return record;
  if (isConcluded(record) && TOO_LATE_ONCE_CONCLUDED.has(event.type)) return record;
  switch (event.type) {
    case "phase_added":
      return phaseAdded(record, event.phase);
    case "planning_began":
      return planningBegan(record, event.session, event.plan_only ?? isPlanOnly(record), at);
    case "run_began":
      return statusOf(record) === "merged" ? record : runBegan(record, at);
    case "reconfigured":
      return reconfigured(record, event);
    case "task_admitted":
      return taskAdmitted(record, event.phase, event.session, at);
    case "task_launched":
      return taskLaunched(record, event, at);
    case "launch_undone":
      return launchUndone(record, event.session, event.drops_phase);
    case "observed":
      return observed(record, event);
    case "landing_requested":
      return landingRequested(record, at);
    case "gated":
      return allSettled(record) && event.gated.way === wayOf(record) ? { ...record, gated: event.gated } : record;
    case "repair_added":
      return repairAdded(record, event.phase);
    case "pull_request_opened":
    case "pull_request_seen":
    case "pushed_branch_seen":
    case "round_began":
    case "pull_request_ended":
      return nextPullRequest(record, event, at);
    case "halted": {
      const during = landingOf(state) ?? modeOf(state);
      const hold = { kind: event.kind, cause: event.cause, since: at };
      return { ...record, state: { is: "halted", during, hold }, notice: undefined };
    }
    case "ending_began":
      return endingBegan(record, event.outcome, at);
    case "ended": {
      const isDue =
        state.is === "ending" && state.outcome.status === event.outcome.status && !tasksOf(record).some(isOpen);
      return isDue ? { ...record, state: { is: "ended", from: state.from, outcome: event.outcome, at } } : record;
    }
    case "moved_here":
      return movedHere(record, event.sessions, at);
    case "undone":
      return { ...record, undone_by: event.by };
    case "queued":
    case "backlog_noted":
    case "backlog_left":
    case "paused":
    case "unpaused":
    case "budget_changed":
    case "budget_neared":
      return nextSchedule(record, event, at);
    case "replan_asked":
    case "phase_edited":
    case "phase_dropped":
    case "review_began":
    case "review_given":
    case "review_answered":
    case "objected":
      return nextPlan(record, event, at);
    default:
      return taskChanged(record, event, at);
  }
}
