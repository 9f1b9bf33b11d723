import { rmSync } from "node:fs";
import { join } from "node:path";
import { readText, writeAtomically } from "../../../host/files.ts";
import { Refusal } from "../../../host/refusal.ts";
import { step } from "../../contract/remedies.ts";
import { DRIVER } from "../../drivers/index.ts";
import type { AgentEvent, HookReply, Reading } from "../../model/agent-events.ts";
import { fold } from "../../model/fold.ts";
import type { Signals, UserSessionSignals } from "../../model/signals.ts";
import { effectiveThresholds, levelOf } from "../../model/thresholds.ts";
import { trackContext } from "../../session/intake.ts";
import { recordReading, takeWarnings } from "../../store/readings.ts";
import { makeHome, type Repo } from "../../store/repo.ts";
import { readSessionEntry, sessionFolder, writeSessionEntry } from "../../store/sessions.ts";
import { updateSignals } from "../../store/signals.ts";
import { readThresholds } from "../../store/thresholds.ts";
import { drivenStores, keepDriving } from "./driven.ts";
import { takeMessagesForUser } from "./inbox.ts";

/** A person's own agent session, once `init` has wired it. COSAW watches and advises, but never types into their terminal. */

function latestPath(repo: Repo): string {
  return join(repo.live, "own", "latest");
}

function handoffPath(repo: Repo): string {
  return join(repo.live, "own", "handoff.md");
}

export function latestUserSession(repo: Repo): string {
  const session = readText(latestPath(repo));
  if (session) return session;
  throw new Refusal("not_found", `No ${DRIVER.name} session of yours has reported from ${repo.root}.`, [
    step("To have them report,", "init"),
    "Then start a session there.",
  ]);
}

export function userSessionName(conversation: string): string {
  return `main-own-${conversation.replace(/[^\w]/g, "").slice(0, 8)}`;
}

function enter(repo: Repo, conversation: string): string {
  const session = userSessionName(conversation);
  const folder = sessionFolder(repo.home, session);
  makeHome(repo.home);
  if (!readSessionEntry(folder)) writeSessionEntry(repo, session, "own");
  if (readText(latestPath(repo)) !== session) writeAtomically(latestPath(repo), session);
  return folder;
}

/** The ladder as advice, given once a rung, and only when the session is at rest. */
function advice(repo: Repo, { context }: Signals): string | undefined {
  const level = levelOf(
    context.tokens,
    context.compactions > 0,
    effectiveThresholds(readThresholds(repo.home), context),
  );
  const size = `Context is at ${context.tokens} tokens, past the hard threshold.`;
  if (level === "compact" && !context.compact_asked) {
    context.compact_asked = true;
    return `${size} Run ${DRIVER.userSession?.commands.compact}.`;
  }
  if (level !== "migrate" || context.handoff_asked) return undefined;
  context.handoff_asked = true;
  return `${size} It has been compacted once already: ask Claude to call cosaw_session_migrate.`;
}

function takeHandoff(repo: Repo): string | undefined {
  const notes = readText(handoffPath(repo));
  rmSync(handoffPath(repo), { force: true });
  return notes && `The session before this one ran out of context, and left you this handoff:\n\n${notes}`;
}

export function keepUserHandoff(repo: Repo, notes: string): void {
  writeAtomically(handoffPath(repo), notes, { durable: true });
  for (const store of drivenStores(repo)) store.writeDocument("handoffs", `main-${Date.now()}`, notes);
}

export function takeUserEvent(repo: Repo, conversation: string, event: AgentEvent): HookReply {
  const folder = enter(repo, conversation);
  return updateSignals(folder, (signals: Signals & UserSessionSignals): HookReply => {
    fold(signals, event, Date.now());
    trackContext(DRIVER, folder, signals, event);
    const adopts = event.type === "tool" && event.ours === true;
    const driven = keepDriving(repo, { conversation, pid: process.ppid }, { adopts });
    if (event.type === "started") return { context: signals.context.tokens === 0 ? takeHandoff(repo) : undefined };
    const isSpeaking = event.type === "prompt" || (event.type === "tool" && !event.bySubagent);
    if (!isSpeaking && event.type !== "stopped") return {};
    const notices = [
      ...takeWarnings(repo.home, signals),
      event.type === "tool" ? undefined : advice(repo, signals),
    ].filter(Boolean);
    return {
      context: isSpeaking ? takeMessagesForUser(driven, signals, event) : undefined,
      notice: notices.map((text) => `COSAW: ${text}`).join("\n") || undefined,
    };
  });
}

export function takeUserReading(repo: Repo, reading: Reading): void {
  const folder = enter(repo, reading.conversation);
  updateSignals(folder, (signals) => {
    signals.transcript = reading.transcript;
    recordReading(folder, signals, reading, Date.now());
  });
}
