import type { AgentEvent } from "./agent-events.ts";
import { amend } from "./amend.ts";
import type { Signals } from "./signals.ts";

export const SENTINEL = "===PHASE_COMPLETE===";

/** The sentinel counts only alone on a line; a model may wrap it in code or bold marks. */
const SENTINEL_LINE = new RegExp(`^[ \\t\`*]*${SENTINEL}[ \\t\\r\`*]*$`, "m");
const KEPT_MESSAGE_LENGTH = 4000;

/** The model answered, so whatever went wrong before has passed. */
function noteProgress(signals: Signals): void {
  amend(signals, { failures: 0, crashes: 0, retrying: false });
  if (signals.handed) signals.handed.answered = true;
}

/** New words from outside reopen the work, and answer any question. */
export function noteBeingTold(signals: Signals): void {
  amend(signals, { claim: undefined, blocked: undefined });
}

function noteStop(signals: Signals, message: string, background: number): void {
  const lastMessage = message.replace(SENTINEL_LINE, "").trim().slice(0, KEPT_MESSAGE_LENGTH);
  const report = signals.claim?.report ?? (SENTINEL_LINE.test(message) ? { summary: lastMessage } : undefined);
  noteProgress(signals);
  amend(signals, { turn: "stopped", background, last_message: lastMessage, dialog: undefined });
  if (report) amend(signals, { claim: { report, settled: true }, blocked: undefined });
}

/** A person at its terminal can move to another conversation, which knows nothing of the brief. */
export function noteConversation(signals: Signals, conversation: string, transcript: string): void {
  amend(signals, { conversation, transcript });
  if (signals.briefed && (signals.briefed_in ?? conversation) !== conversation) {
    amend(signals, { briefed: false, turn: "stopped" });
  }
}

/** Applies one of the agent's events to what is known of it. */
export function fold(signals: Signals, event: AgentEvent, now: number): void {
  signals.active_at = now;
  switch (event.type) {
    case "started":
      noteConversation(signals, event.conversation, event.transcript);
      signals.dialog = undefined;
      if (event.cleared) amend(signals, { briefed: false, turn: "stopped" });
      break;
    case "prompt":
      if (event.conversation && event.transcript) noteConversation(signals, event.conversation, event.transcript);
      if (!event.automatic) noteBeingTold(signals);
      amend(signals, { turn: "working", failure: undefined, dialog: undefined });
      break;
    case "tool":
      if (event.bySubagent) break;
      noteProgress(signals);
      // It said that it was done, ended its turn, and has now begun new work.
      if (signals.claim?.settled) signals.claim = undefined;
      amend(signals, { turn: "working", failure: undefined, dialog: undefined });
      break;
    case "dialog":
      amend(signals, { dialog: event.reason, asked_at: now, inspected_at: now });
      break;
    case "stopped":
      noteStop(signals, event.message, event.background);
      break;
    case "failed":
      signals.failures++;
      signals.failure = { kind: event.failure, message: event.message, resets_at: event.resetsAt };
      amend(signals, { turn: "stopped", retrying: false });
      break;
    case "retrying":
      signals.retrying = true;
      break;
    case "compacting":
      if (signals.turn === "stopped") signals.turn = "compacting";
      break;
    case "compacted":
      if (signals.turn === "compacting") signals.turn = "stopped";
      if (event.requested) signals.context.compactions++;
      signals.context.compact_asked = false;
      break;
    case "ended":
      break;
  }
}
