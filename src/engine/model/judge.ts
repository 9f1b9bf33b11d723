import type { Thresholds } from "../contract/shapes.ts";
import type { NeedKind } from "../contract/statuses.ts";
import type { Clock } from "./clock.ts";
import { awakeSince } from "./clock.ts";
import type { Config } from "./config.ts";
import { quoted } from "./evidence.ts";
import { LIMITS } from "./limits.ts";
import type { Observation } from "./observation.ts";
import { judgeWithParking } from "./parking.ts";
import type { Signals } from "./signals.ts";
import { hasFinished, isReady } from "./signals.ts";
import type { Standing, TaskRecord } from "./task.ts";
import { awaitingMerge, holdOf, isUnderway, standingOf } from "./task.ts";
import { effectiveThresholds, levelOf } from "./thresholds.ts";

export type Step =
  | "launch"
  | "revive"
  | "inspect"
  | "brief"
  | "deliver"
  | "confirm"
  | "nudge"
  | "carry_on"
  | "resume_after_limit"
  | "hand_over"
  | "unstall"
  | "rewire"
  | "compact"
  | "ask_handoff"
  | "migrate"
  | "park"
  | "unpark"
  | "enqueue"
  | "take_verdict"
  | "fail"
  | "close";

/** A session's status and its next step come from one judgement, so the two cannot disagree. */
export interface Verdict extends Standing {
  step?: Step;
}

export interface Case extends Observation {
  task: TaskRecord;
  config: Config;
  /** Another agent is to take over at a usage limit. */
  hasSuccessor?: boolean;
  /** Its workflow is paused, or its plan is still being made. */
  isPaused?: boolean;
  isPlanning?: boolean;
  /** Another agent waits for room. */
  wanted?: { onHost: boolean; inRepo: boolean };
  thresholds: Thresholds;
  clock: Clock;
}

function needsInput(kind: NeedKind, cause: string, sinceMs: number, step?: Step): Verdict {
  return { status: "needs_input", wait: { kind, cause, since: new Date(sinceMs).toISOString() }, step };
}

function quietMs({ signals, clock }: Case): number {
  return awakeSince(signals.active_at, clock);
}

function inspectEvery({ signals, clock }: Case, intervalMs: number): Step | undefined {
  return clock.now - Math.max(signals.inspected_at, signals.active_at) >= intervalMs ? "inspect" : undefined;
}

function backoffMs({ failures }: Signals): number {
  return Math.min(LIMITS.firstBackoffMs * 2 ** Math.max(0, failures - 1), LIMITS.longestBackoffMs);
}

function timeOf(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, "Z");
}

/** An agent may show a dialog at the limit, and no key is pressed at a dialog: the agent is restarted instead. */
function judgeUsageLimit({ signals, clock, agent, hasSuccessor }: Case): Verdict {
  if (hasSuccessor) {
    return {
      status: "starting",
      reason: `${agent.name} has reached its usage limit, so another agent takes over.`,
      step: "hand_over",
    };
  }
  const resets = signals.limit_resets_at ?? signals.failure?.resets_at;
  const due = Math.max(resets ?? signals.active_at + LIMITS.limitProbeMs, signals.active_at + backoffMs(signals));
  const reason =
    resets === undefined
      ? `Paused by ${agent.name}'s usage limit, which gave no reset time. It tries again at ${timeOf(due)}.`
      : `Paused by ${agent.name}'s usage limit until ${timeOf(due)}; it then continues by itself.`;
  return { status: "idle", reason, step: clock.now >= due ? "resume_after_limit" : undefined };
}

function judgeFailure({ agent, signals, clock }: Case, { kind, message }: NonNullable<Signals["failure"]>): Verdict {
  if (kind === "login") {
    return needsInput(
      "fault",
      `${agent.name} is not logged in ("${message}"). ${agent.loginRemedy}`,
      signals.active_at,
    );
  }
  if (signals.failures > LIMITS.failedTurns[kind === "busy" ? "busy" : "other"]) {
    return needsInput(
      "fault",
      `${signals.failures} turns in a row failed ("${message}"). Put that right.`,
      signals.active_at,
    );
  }
  const due = signals.active_at + backoffMs(signals);
  const reason = `Backing off until ${timeOf(due)}, after: ${message}`;
  return { status: "idle", reason, step: clock.now >= due ? "carry_on" : undefined };
}

function judgeDeath({ task, signals }: Case): Verdict {
  if (signals.crashes >= LIMITS.crashesInARow || task.healing.restarts >= LIMITS.restarts) {
    return {
      status: "starting",
      reason: `Its agent kept dying, and was restarted ${task.healing.restarts} times.`,
      step: "fail",
    };
  }
  return {
    status: "starting",
    reason: task.receipt && "Its agent is gone, and is being restarted.",
    step: "revive",
  };
}

function judgeStartUp(subject: Case): Verdict {
  const { task, signals, clock } = subject;
  // With a statusline but no tools, it is up and its MCP server is not.
  const forTools = subject.toolsLost ? LIMITS.lostServerMs : LIMITS.toolListMs;
  const patience = signals.read_at === undefined ? LIMITS.startUpMs : forTools;
  if (awakeSince(signals.launched_at, clock) < patience) {
    return { status: "starting", step: inspectEvery(subject, LIMITS.inspectMs.startUp) };
  }
  if (signals.crashes < LIMITS.falseStarts && task.healing.restarts < LIMITS.restarts) {
    return { status: "starting", reason: "It did not become ready, and is being restarted.", step: "revive" };
  }
  const step = inspectEvery(subject, LIMITS.inspectMs.shortest);
  return needsInput("stuck", `${subject.agent.name} has not become ready.`, signals.launched_at, step);
}

function judgeWork(subject: Case): Verdict {
  const { task, signals, config } = subject;
  const quiet = quietMs(subject);
  if (quiet > config.timeouts.stall * 1000) {
    const stalled = `Stalled: no sign of life for ${config.timeouts.stall} s`;
    if (task.healing.stalls < LIMITS.stalls) {
      return { status: "running", reason: `${stalled}. Restarting it.`, step: "unstall" };
    }
    return needsInput("stuck", `${stalled}, also after a restart.`, signals.active_at);
  }
  if (signals.turn === "stopped") {
    const overdue = signals.claim && quiet > LIMITS.backgroundMs && task.healing.nudges < LIMITS.nudges;
    return {
      status: "running",
      reason: "Waiting for its background work.",
      step: overdue ? "nudge" : undefined,
    };
  }
  const { shortest, longest } = LIMITS.inspectMs;
  const step = inspectEvery(subject, Math.min(longest, Math.max(shortest, quiet / 2)));
  if (signals.turn === "compacting") return { status: "running", reason: "Compacting its context.", step };
  return {
    status: "running",
    reason: signals.retrying ? `The API is refusing requests; ${subject.agent.name} is retrying.` : undefined,
    step,
  };
}

/** The context ladder: compact once, then migrate, else flag. Only ever asked of an agent at rest. */
function judgeContext(subject: Case): Verdict | undefined {
  const { task, signals, unread } = subject;
  const { tokens, compactions, compact_asked, handoff_asked } = signals.context;
  const mayMigrate = task.migrations < LIMITS.migrations;
  const hasHandedOver = signals.handoff !== undefined;
  if (hasHandedOver && mayMigrate) {
    return { status: "running", reason: "Migrating to a fresh session.", step: "migrate" };
  }
  if (compact_asked && quietMs(subject) < LIMITS.compactStartMs) {
    return { status: "running", reason: "Compacting its context." };
  }
  const level = levelOf(
    tokens,
    compactions > 0 || compact_asked === true || !subject.agent.compacts,
    effectiveThresholds(subject.thresholds, signals.context),
  );
  if (level === "compact") return { status: "running", reason: "Compacting its context.", step: "compact" };
  if (level !== "migrate" && !hasHandedOver) return undefined;
  if (mayMigrate && !handoff_asked) return { status: "running", reason: "Asking for a handoff.", step: "ask_handoff" };
  if (unread) return undefined;
  const why = mayMigrate ? "it gave no handoff" : `it has migrated ${task.migrations} times already`;
  const cause = `Its context is at ${tokens} tokens and it cannot migrate: ${why}. A retry gives it a fresh session.`;
  return needsInput("stuck", cause, signals.active_at);
}

function judgeIdle(subject: Case): Verdict {
  const { task, signals, pane } = subject;
  if (task.role === "main") return { status: "idle" };
  const { supervised, byHand, watched } = LIMITS.nudgeAfterMs;
  const unwatched = task.auto_merge ? supervised : byHand;
  const due = quietMs(subject) >= (pane?.attached ? watched : unwatched);
  if (task.healing.nudges < LIMITS.nudges) {
    return { status: "idle", reason: "Its turn ended unfinished.", step: due ? "nudge" : undefined };
  }
  const said = signals.last_message ? ` It last said: "${signals.last_message.slice(-300)}"` : "";
  if (task.role === "reviewer")
    return { status: "idle", reason: `It stopped, and nudges did not help.${said}`, step: "fail" };
  const cause = `It stopped without finishing, and ${task.healing.nudges} nudges did not help.${said}`;
  return needsInput("guidance", cause, signals.active_at);
}

function judgeLive(subject: Case): Verdict {
  const { task, signals, pane, unread } = subject;
  const askedAt = signals.asked_at ?? signals.launched_at;
  // Neither depends on the state of its files, so its background work is not waited for.
  const lastWord = signals.turn === "stopped" && !unread ? signals.claim?.report : undefined;
  if (lastWord?.review) return { status: "running", step: "take_verdict" };
  if (lastWord?.failed)
    return { status: "idle", reason: `Its agent gave up: ${quoted(lastWord.summary)}`, step: "fail" };
  if (task.role === "task" && hasFinished(signals) && !unread) {
    return task.auto_merge
      ? { status: "complete", step: "enqueue" }
      : { status: "complete", wait: awaitingMerge(task.started_at) };
  }
  if (signals.failure?.kind === "usage_limit") return judgeUsageLimit(subject);
  if (!pane || pane.dead) return judgeDeath(subject);
  if (signals.dialog) {
    return needsInput("dialog", signals.dialog, askedAt, inspectEvery(subject, LIMITS.inspectMs.dialog));
  }
  if (!isReady(signals)) return judgeStartUp(subject);
  if (signals.blocked && !unread) {
    return needsInput("question", `It asks: "${signals.blocked}"`, askedAt);
  }
  if (signals.turn !== "stopped") return judgeWork(subject);
  if (subject.toolsLost && signals.background === 0 && task.healing.restarts < LIMITS.restarts) {
    return {
      status: "starting",
      reason: "Its MCP server is gone, so it is being restarted.",
      step: "rewire",
    };
  }
  if (!signals.briefed) return { status: "starting", step: "brief" };
  if (signals.failure && !unread) return judgeFailure(subject, signals.failure);
  const ladder = signals.background === 0 && !signals.failure ? judgeContext(subject) : undefined;
  if (ladder) return ladder;
  if (unread) return { status: "running", step: "deliver" };
  return signals.background > 0 ? judgeWork(subject) : judgeIdle(subject);
}

/** Until it is known whether the model has the parcel that the agent took, the agent is neither finished nor told anything more. */
function judgeUnconfirmed(subject: Case): Verdict {
  const verdict = judgeLive(subject);
  if (verdict.step === "unstall") return verdict;
  const isHeldUp = subject.signals.turn !== "stopped" && verdict.status === "needs_input";
  if (isHeldUp) return { ...verdict, step: "confirm" };
  return { status: subject.signals.briefed ? "running" : "starting", step: "confirm" };
}

function judgeState(subject: Case): Verdict {
  const { task, signals } = subject;
  if (!isUnderway(task)) return { ...standingOf(task), step: "close" };
  if (holdOf(task)) return standingOf(task);
  if (task.state.is === "live") return signals.handed ? judgeUnconfirmed(subject) : judgeLive(subject);
  return { ...standingOf(task), step: task.state.is === "starting" ? "launch" : undefined };
}

/** Pure: what an open session's state amounts to, and what should be done about it. */
export function judge(subject: Case): Verdict {
  const { task } = subject;
  const verdict = judgeWithParking(subject, judgeState);
  const isReworking = verdict.status === "running" && task.setback !== undefined;
  const reason = verdict.reason ?? (isReworking ? `Attempt ${task.attempts}. ${task.setback}` : undefined);
  return { ...verdict, reason };
}
