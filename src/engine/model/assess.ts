import type { Thresholds } from "../contract/shapes.ts";
import { successorOf } from "./agents.ts";
import type { Clock } from "./clock.ts";
import { awakeSince, TICK_MS } from "./clock.ts";
import { judge, type Verdict } from "./judge.ts";
import { LIMITS } from "./limits.ts";
import type { Observations } from "./observation.ts";
import { startablePhases } from "./phases.ts";
import { phasesToReplan } from "./replanning.ts";
import { isOpen, standingOf } from "./task.ts";
import { type Event, transition } from "./transition.ts";
import type { Notice, WorkflowRecord } from "./workflow.ts";
import { isSupervised, phaseOf, tasksOf } from "./workflow.ts";

/** The agents that have a process on this host, and whether others wait for that. */
export interface Room {
  holders: { session: string; isInRepo: boolean; isTask: boolean }[];
  wanted: { onHost: boolean; inRepo: boolean };
}

export interface Surroundings {
  thresholds: Thresholds;
  room?: Room;
  clock: Clock;
}

/** A workflow as it stands: its record, what was seen of its sessions, and what that amounts to. */
export interface Situation {
  record: WorkflowRecord;
  observations: Observations;
  verdicts: ReadonlyMap<string, Verdict>;
  room?: Room;
  clock: Clock;
}

export function situationOf(record: WorkflowRecord, observations: Observations, surroundings: Surroundings): Situation {
  const verdicts = new Map<string, Verdict>();
  const { thresholds, clock, room } = surroundings;
  const { config, pause, state } = record;
  const common = {
    thresholds,
    clock,
    config,
    wanted: room?.wanted,
    isPaused: !!pause,
    isPlanning: state.is === "planning",
  };
  for (const task of tasksOf(record)) {
    const seen = observations.get(task.session);
    if (seen) {
      const isAtLimit = seen.signals.failure?.kind === "usage_limit";
      const hasSuccessor = isAtLimit && successorOf(record, task.session, seen.signals) !== undefined;
      verdicts.set(task.session, judge({ ...seen, ...common, task, hasSuccessor }));
    }
  }
  return { record, observations, verdicts, clock, room };
}

/** It is said only while none of the workflow's agents is at work. */
function waitForRoom({ record, verdicts, room, clock }: Situation): Notice | undefined {
  const { max_agents = Infinity, max_parallel } = record.config;
  const holders = room?.holders ?? [];
  const lacksRoom = (session: string): boolean => !holders.some((holder) => holder.session === session);
  const isWaiting = ([session, { step }]: [string, Verdict]): boolean =>
    (step === "unpark" || step === "launch") && lacksRoom(session);
  const canStart = isSupervised(record) && startablePhases(record).length > 0;
  const isAtWork = [...verdicts].some((each) => !isWaiting(each) && !["idle", "needs_input"].includes(each[1].status));
  if (record.pause || isAtWork || !(canStart || [...verdicts].some(isWaiting))) return undefined;

  const taken = (limit: string, by: Room["holders"]): Notice => ({
    is: "no_room",
    taken: { limit, by: by.map(({ session }) => session) },
  });
  const tasksHere = holders.filter(({ isInRepo, isTask }) => isInRepo && isTask);
  if (holders.length >= max_agents) return taken(`max_agents (${max_agents})`, holders);
  if (tasksHere.length >= max_parallel) return taken(`max_parallel (${max_parallel})`, tasksHere);
  // With no cause in sight it is said only once the wait has lasted, or it would flash up before every launch.
  const hasLasted = record.notice?.is === "no_room" || clock.now - Date.parse(record.updated_at) > 2 * TICK_MS;
  return canStart && hasLasted && !record.phases.some(({ task }) => task && isOpen(task))
    ? { is: "no_room" }
    : undefined;
}

function noticeOf(situation: Situation): Notice | undefined {
  const { record, observations, verdicts, clock } = situation;
  // A question goes to the main session first; the person is asked only if it lets the question pass.
  const mainStatus = record.main && verdicts.get(record.main.session)?.status;
  const mainMayAnswer = mainStatus === "running" || mainStatus === "starting";
  for (const task of tasksOf(record)) {
    const { session } = task;
    const { status, wait } = verdicts.get(session) ?? standingOf(task);
    if (status !== "needs_input" || !wait) continue;
    const waitedMs = awakeSince(observations.get(session)?.signals.active_at ?? 0, clock);
    const isWithMain = wait.kind === "question" && mainMayAnswer && waitedMs < LIMITS.mainAnswersMs;
    const isBeingReplanned =
      wait.kind === "check" &&
      (phasesToReplan(record).length > 0 || (mainMayAnswer && phaseOf(record, session)?.with_planner));
    if (!isWithMain && !isBeingReplanned) return { is: "session_waits", session, wait };
  }
  const [paused = ""] = [...observations].find(([, { signals }]) => signals.failure?.kind === "usage_limit") ?? [];
  const reason = verdicts.get(paused)?.reason;
  if (reason) return { is: "paused", reason };
  return waitForRoom(situation);
}

/** What the situation adds to its record: how each session stands, and what it has cost. */
export function eventsSeenIn(situation: Situation): Event[] {
  const { observations, verdicts } = situation;
  const costs = tasksOf(situation.record).flatMap(({ session, cost_usd: known }): Event[] => {
    const cost_usd = observations.get(session)?.signals.cost_usd ?? 0;
    return cost_usd > known ? [{ type: "task_noted", session, facts: { cost_usd } }] : [];
  });
  const standings = Object.fromEntries([...verdicts].map(([session, { step: _, ...standing }]) => [session, standing]));
  return [...costs, { type: "observed", standings, notice: noticeOf(situation) }];
}

/** The situation, with its record as the supervisor will store it. */
export function assessed(situation: Situation): Situation {
  const at = new Date(situation.clock.now).toISOString();
  const record = eventsSeenIn(situation).reduce((before, event) => transition(before, event, at), situation.record);
  return { ...situation, record };
}
