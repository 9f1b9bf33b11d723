import type { Thresholds } from "../contract/shapes.ts";
import type { TaskStatus } from "../contract/statuses.ts";
import type { TaskRecord } from "../store/record.ts";
import type { Clock } from "./clock.ts";
import { awakeSince } from "./clock.ts";
import type { Config } from "./config.ts";
import { LIMITS } from "./limits.ts";
import type { Observation } from "./observation.ts";
import type { Signals } from "./signals.ts";
import { hasFinished, isReady } from "./signals.ts";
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
  | "unstall"
  | "rewire"
  | "compact"
  | "ask_handoff"
  | "migrate"
  | "enqueue"
  | "fail"
  | "close";

/** A session's status and its next step come from one judgement, so the two cannot disagree. */
export interface Verdict {
  status: TaskStatus;
  reason?: string;
  step?: Step;
}

export interface Case extends Observation {
  task: TaskRecord;
  isMain: boolean;
  config: Config;
  thresholds: Thresholds;
  clock: Clock;
}

function needsInput(reason: string, step?: Step): Verdict {
  return { status: "needs_input", reason, step };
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

/** Claude Code shows a dialog at the limit, and no key is pressed at a dialog: the agent is restarted instead. */
function judgeUsageLimit({ signals, clock }: Case): Verdict {
  const resets = signals.limit_resets_at ?? signals.failure?.resets_at ?? signals.active_at + LIMITS.limitProbeMs;
  const due = Math.max(resets, signals.active_at + backoffMs(signals));
  const reason = `Paused by the subscription's usage limit until ${timeOf(due)}; it then continues by itself.`;
  return { status: "idle", reason, step: clock.now >= due ? "resume_after_limit" : undefined };
}

function judgeFailure({ signals, clock }: Case, { kind, message }: NonNullable<Signals["failure"]>): Verdict {
  const retry = "then run: cosaw-mcp task-retry <session>";
  if (kind === "login") {
    return needsInput(`Claude Code is not logged in ("${message}"). Run claude and /login, ${retry}`);
  }
  if (signals.failures > LIMITS.failedTurns[kind === "busy" ? "busy" : "other"]) {
    return needsInput(`${signals.failures} turns in a row failed ("${message}"). Put that right, ${retry}`);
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
  const reason = "Claude Code has not become ready. See its screen with: cosaw-mcp task-status <session>";
  return needsInput(reason, inspectEvery(subject, LIMITS.inspectMs.shortest));
}

function judgeWork(subject: Case): Verdict {
  const { task, signals, config } = subject;
  const quiet = quietMs(subject);
  if (quiet > config.timeouts.stall * 1000) {
    const stalled = `Stalled: no sign of life for ${config.timeouts.stall} s`;
    if (task.healing.stalls < LIMITS.stalls) {
      return { status: "running", reason: `${stalled}. Restarting it.`, step: "unstall" };
    }
    return needsInput(`${stalled}, also after a restart. See its screen, then run: cosaw-mcp task-retry <session>`);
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
    reason: signals.retrying ? "The API is refusing requests; Claude Code is retrying." : undefined,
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
    compactions > 0 || compact_asked === true,
    effectiveThresholds(subject.thresholds, signals.context),
  );
  if (level === "compact") return { status: "running", reason: "Compacting its context.", step: "compact" };
  if (level !== "migrate" && !hasHandedOver) return undefined;
  if (mayMigrate && !handoff_asked) return { status: "running", reason: "Asking for a handoff.", step: "ask_handoff" };
  if (unread) return undefined;
  const why = mayMigrate ? "it gave no handoff" : `it has migrated ${task.migrations} times already`;
  return needsInput(
    `Its context is at ${tokens} tokens and it cannot migrate: ${why}. For a fresh session, run: cosaw-mcp task-retry <session>`,
  );
}

function judgeIdle(subject: Case): Verdict {
  const { task, signals, isMain, pane } = subject;
  if (isMain) return { status: "idle" };
  const { supervised, byHand, watched } = LIMITS.nudgeAfterMs;
  const unwatched = task.auto_merge ? supervised : byHand;
  const due = quietMs(subject) >= (pane?.attached ? watched : unwatched);
  if (task.healing.nudges < LIMITS.nudges) {
    return { status: "idle", reason: "Its turn ended unfinished.", step: due ? "nudge" : undefined };
  }
  const said = signals.last_message ? ` It last said: "${signals.last_message.slice(-300)}"` : "";
  return needsInput(
    `It stopped without finishing, and ${task.healing.nudges} nudges did not help.${said} Guide it with: cosaw-mcp task-send <session> <text>`,
  );
}

function judgeLive(subject: Case): Verdict {
  const { task, signals, pane, unread, isMain } = subject;
  if (!isMain && hasFinished(signals) && !unread) {
    return { status: "complete", step: task.auto_merge ? "enqueue" : undefined };
  }
  if (signals.failure?.kind === "usage_limit") return judgeUsageLimit(subject);
  if (!pane || pane.dead) return judgeDeath(subject);
  if (signals.dialog) {
    const how = "To answer it where it is: cosaw-mcp attach <session>, or task-keys.";
    return needsInput(`${signals.dialog} ${how}`, inspectEvery(subject, LIMITS.inspectMs.dialog));
  }
  if (!isReady(signals)) return judgeStartUp(subject);
  if (signals.blocked && !unread) {
    return needsInput(`It asks: "${signals.blocked}" Answer with: cosaw-mcp task-send <session> <text>`);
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

/** Until it is known whether the model has what it was handed, the agent is neither finished nor told anything more. */
function judgeHandover(subject: Case): Verdict {
  const verdict = judgeLive(subject);
  if (verdict.step === "unstall") return verdict;
  const isHeldUp = subject.signals.turn !== "stopped" && verdict.status === "needs_input";
  if (isHeldUp) return { ...verdict, step: "confirm" };
  return { status: subject.signals.briefed ? "running" : "starting", step: "confirm" };
}

function judgeStage(subject: Case): Verdict {
  const { stage, halt, reason } = subject.task;
  if (stage !== "starting" && stage !== "live" && stage !== "merging") return { status: stage, reason, step: "close" };
  if (halt) return needsInput(halt);
  if (stage === "live") return subject.signals.handed ? judgeHandover(subject) : judgeLive(subject);
  return stage === "starting" ? { status: stage, step: "launch" } : { status: stage };
}

/** Pure: what an open session's state amounts to, and what should be done about it. */
export function judge(subject: Case): Verdict {
  const { task } = subject;
  const verdict = judgeStage(subject);
  const isReworking = verdict.status === "running" && task.setback !== undefined;
  const reason = verdict.reason ?? (isReworking ? `Attempt ${task.attempts}. ${task.setback}` : undefined);
  return { ...verdict, reason: reason?.replaceAll("<session>", task.session) };
}
