import { mkdirSync } from "node:fs";
import type { Alarm } from "../../host/watch.ts";
import type { AgentDriver } from "../drivers/driver.ts";
import type { AgentEvent } from "../model/agent-events.ts";
import { amend } from "../model/amend.ts";
import { fold, noteBeingTold } from "../model/fold.ts";
import type { OutboxEntry } from "../model/outbox-entries.ts";
import { type AgentReport, ruleFor } from "../model/reports.ts";
import type { Signals } from "../model/signals.ts";
import { type Draft, MAIN } from "../store/bus.ts";
import { OUTBOX_EVENTS, outboxOf, readFate, readOutbox } from "../store/outbox.ts";
import { recordReading, recordTokens, takeWarnings } from "../store/readings.ts";
import { wake } from "../store/repo.ts";
import { readSessionEntry } from "../store/sessions.ts";
import { readSignals, updateSignals } from "../store/signals.ts";
import { copyTranscript } from "../store/transcript.ts";
import { keepOfferCurrent, type LockedSession, noteFate, type SessionAccess } from "./parcels.ts";

/** The engine's side of the outbox. Whichever process is about to look at a session first folds in what it has said. */

/** Keeps the context's size current between readings, which a fast tool loop postpones. */
export function trackContext(driver: AgentDriver, folder: string, signals: Signals, event: AgentEvent): void {
  if (event.type === "compacted") recordTokens(folder, signals, 0, "compaction");
  if (event.type !== "stopped" || signals.context.source === "statusline" || !signals.transcript) return;
  const tokens = driver.transcripts?.contextTokens(signals.transcript);
  if (tokens === undefined) return;
  signals.context.source = "transcript";
  recordTokens(folder, signals, tokens);
}

/** Called when a conversation begins, when its process ends, and when somebody reads it. */
export function keepTranscript({ transcripts }: AgentDriver, folder: string, current: string | undefined): void {
  if (transcripts) copyTranscript(folder, transcripts.steps, current);
}

/**
 * A message is sent before the signals are stored, so a question is in the main session's inbox by the time that its
 * asker shows as blocked. After a crash between the two the entry is read again, and the key keeps it to one message.
 */
function relay({ runtime, session }: LockedSession, key: string, draft: Pick<Draft, "kind" | "text">): boolean {
  return runtime.bus.sendOnce(`${session}/${key}`, { from: session, to: MAIN, ...draft });
}

function warnOfContext(locked: LockedSession, entryId: string): boolean {
  const { runtime, session, signals } = locked;
  const warnings = takeWarnings(runtime.store.repo.home, signals);
  for (const [index, detail] of warnings.entries()) {
    const isNew = relay(locked, `${entryId}/${index}`, { kind: "status", text: detail });
    if (isNew) runtime.store.log({ type: "context_warning", session, detail });
  }
  return warnings.length > 0;
}

function takeReport(locked: LockedSession, entryId: string, report: AgentReport): void {
  const { roles, relayedAs, changes } = ruleFor(report);
  if (!roles.includes(locked.role)) return;
  relay(locked, entryId, {
    kind: relayedAs,
    text: report.kind === "review" ? `The verdict is ${report.verdict}. ${report.text}` : report.text,
  });
  amend(locked.signals, changes(report));
}

function takeEvent(locked: LockedSession, entryId: string, event: AgentEvent, at: number): void {
  const { runtime, folder, role, signals } = locked;
  const { transcript } = signals;
  fold(signals, event, at);
  if (signals.transcript !== transcript) keepTranscript(runtime.driverFor(signals.agent), folder, signals.transcript);
  trackContext(runtime.driverFor(signals.agent), folder, signals, event);
  if (event.type === "dialog" && event.isQuestion && role !== "main") {
    const text = `${event.reason} This one is a dialog, so answer it with cosaw_task_keys.`;
    relay(locked, entryId, { kind: "blocked", text });
  }
}

function takeEntry(locked: LockedSession, entry: OutboxEntry): void {
  const { folder, signals } = locked;
  // A time in the future would keep the agent from ever counting as stalled.
  const at = Math.min(entry.at, Date.now());
  switch (entry.type) {
    case "reading":
      recordReading(folder, signals, entry, at);
      break;
    case "server_started":
      // A server that starts after the session has its tools is something that the agent ran, and may come and go.
      if (!signals.tools_listed) signals.server_pid = entry.pid;
      break;
    case "tools_listed":
      signals.tools_listed = true;
      break;
    case "parcel_taken":
      if (entry.parcel === signals.expected?.id) noteFate(locked);
      if (entry.asksForWork) noteBeingTold(signals);
      break;
    case "report":
      takeReport(locked, entry.id, entry.report);
      break;
    default:
      takeEvent(locked, entry.id, entry, at);
  }
}

/** Returns whether there was anything that the supervisor may act on. Most tool calls are not. */
function drain(locked: LockedSession): boolean {
  const { folder, signals } = locked;
  // The fate is read before the entries, so all that the agent said before it took the parcel is folded first.
  const isDecided = signals.expected !== undefined && readFate(folder, signals.expected.id) !== undefined;
  const { entries, offset } = readOutbox(folder, signals.outbox_offset ?? 0);
  // Signals that were lost, or that an earlier release wrote, have no offset. What an earlier process said is skipped.
  const since = signals.outbox_offset === undefined ? signals.launched_at : 0;
  let isNews = isDecided;
  for (const entry of entries.filter(({ at }) => at >= since)) {
    const isRoutine = entry.type === "tool" && signals.turn === "working" && !signals.dialog && !signals.blocked;
    takeEntry(locked, entry);
    if (warnOfContext(locked, entry.id) || !isRoutine) isNews = true;
  }
  if (offset > 0) signals.outbox_offset = offset;
  // A hook that was killed just after it took the parcel has left no entry.
  if (isDecided) noteFate(locked);
  return isNews;
}

/** Changes a session's signals, after folding its outbox into them. Undefined if the session or its workflow is gone. */
export function changeSignals<T>(
  runtime: SessionAccess,
  session: string,
  change: (signals: Signals, locked: LockedSession) => T,
): T | undefined {
  const folder = runtime.folderOf(session);
  const entry = readSessionEntry(folder);
  if (!entry || entry.role === "own" || !runtime.store.exists()) return undefined;
  const { role, inbox } = entry;
  return updateSignals(folder, (signals, onceStored) => {
    const locked = { runtime, session, folder, role, inbox, signals, onceStored };
    const isNews = drain(locked);
    const result = change(signals, locked);
    keepOfferCurrent(locked);
    if (isNews) onceStored(() => wake(runtime.store.repo.live));
    return result;
  });
}

export function currentSignals(runtime: SessionAccess, session: string): Signals {
  return changeSignals(runtime, session, (signals) => signals) ?? readSignals(runtime.folderOf(session));
}

/** Has the alarm ring whenever the agent says something. */
export function ringOnOutbox(alarm: Alarm, folder: string): void {
  mkdirSync(outboxOf(folder), { recursive: true });
  alarm.alsoWatch(outboxOf(folder), OUTBOX_EVENTS);
}
