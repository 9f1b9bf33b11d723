import { basename, join } from "node:path";
import type { AgentEvent, HookReply, Reading } from "../agent/events.ts";
import { LONGEST_HOOK_CONTEXT } from "../agent/hooks.ts";
import { tokensInTranscript } from "../agent/transcript.ts";
import { Bus, formatMessages, MAIN, type Unread, wantsAttention } from "../bus/bus.ts";
import { recordReading, recordTokens, takeWarnings } from "../context/readings.ts";
import type { Message } from "../contract/shapes.ts";
import { INSTRUCTIONS } from "../prompts/instructions.ts";
import { repoAt, wake } from "../store/repo.ts";
import { readSessionEntry } from "../store/sessions.ts";
import { WorkflowStore } from "../store/workflow-store.ts";
import { deliveryIn } from "./envelope.ts";
import { fold, noteBeingTold } from "./fold.ts";
import { type OnceStored, type Signals, updateSignals } from "./signals.ts";

const KEPT_RECEIPTS = 50;

/** A session as its own hooks and tools see it: from its folder alone, without starting git or tmux. */
export interface Self {
  session: string;
  folder: string;
  role: "task" | "main";
  inbox: string;
  store: WorkflowStore;
  bus: Bus;
}

export function openSelf(folder: string): Self | undefined {
  const entry = readSessionEntry(folder);
  if (!entry?.workflow_id || entry.role === "own") return undefined;
  const repo = repoAt(entry, { ...process.env, COSAW_HOME: join(folder, "..", "..") });
  const store = new WorkflowStore(repo, entry.workflow_id);
  const session = basename(folder);
  return { session, folder, role: entry.role, inbox: entry.inbox, store, bus: new Bus(store.folder) };
}

/** The inbox lets go last. Otherwise a look, or a crash, between the two writes would find the messages in neither. */
function handOver(
  { bus, inbox }: Self,
  signals: Signals,
  range: Omit<Unread, "messages">,
  onceStored: OnceStored,
): void {
  signals.unconfirmed_from ??= range.from;
  onceStored(() => bus.moveCursor(inbox, range.to));
}

/**
 * The hook is the last step before the model, so it is where exactly-once is enforced: a second copy of a delivery,
 * or a mangled one, is turned away here, whatever a resend did at the terminal. Returns why, if so.
 */
function acceptPrompt(self: Self, signals: Signals, prompt: string, onceStored: OnceStored): string | undefined {
  const delivery = deliveryIn(prompt);
  if (!delivery) return undefined;
  if (signals.receipts.includes(delivery.id)) return "COSAW: this was delivered already.";
  if (delivery.id !== signals.expected?.id) return undefined;
  if (!delivery.intact) return "COSAW: this delivery did not arrive whole, and will be sent again.";
  const carried = signals.expected.inbox;
  if (carried) handOver(self, signals, carried, onceStored);
  else signals.briefed = true;
  signals.receipts = [...signals.receipts, delivery.id].slice(-KEPT_RECEIPTS);
  signals.expected = undefined;
  return undefined;
}

/** Hands a working agent its messages, within `updateSignals`. */
export function takeMessages(self: Self, signals: Signals, unread: Unread, onceStored: OnceStored): Message[] {
  const { messages, ...range } = unread;
  if (messages.length > 0) handOver(self, signals, range, onceStored);
  if (messages.some(wantsAttention)) noteBeingTold(signals);
  return messages;
}

/** Claude Code cuts a hook's longer output to a preview. Left unread, such messages are pasted whole when the turn ends. */
function messagesForHook(self: Self, signals: Signals, onceStored: OnceStored): string {
  const unread = self.bus.unread(self.inbox);
  const { messages } = unread;
  const isTooLong = messages.some(wantsAttention) && formatMessages(messages).length > LONGEST_HOOK_CONTEXT;
  return isTooLong ? INSTRUCTIONS.longMessage() : formatMessages(takeMessages(self, signals, unread, onceStored));
}

/** Keeps the context's size current between statusline calls, which a fast tool loop postpones. */
export function trackContext(folder: string, signals: Signals, event: AgentEvent): void {
  if (event.type === "compacted") recordTokens(folder, signals, 0, "compaction");
  if (event.type !== "stopped" || signals.context.source === "statusline" || !signals.transcript) return;
  const tokens = tokensInTranscript(signals.transcript);
  if (tokens === undefined) return;
  signals.context.source = "transcript";
  recordTokens(folder, signals, tokens);
}

function warnOfContext({ store, bus, session }: Self, signals: Signals): void {
  for (const detail of takeWarnings(store.repo.home, signals)) {
    store.log({ type: "context_warning", session, detail });
    bus.send({ from: session, to: MAIN, kind: "status", text: detail });
  }
}

export function takeEvent(self: Self, event: AgentEvent): HookReply {
  let quiet = false;
  const reply = updateSignals(self.folder, (signals, onceStored): HookReply => {
    const reject = event.type === "prompt" ? acceptPrompt(self, signals, event.text, onceStored) : undefined;
    if (reject) return { reject };
    // Most tool calls change nothing that the supervisor acts on.
    quiet = event.type === "tool" && signals.turn === "working" && !signals.dialog && !signals.blocked;
    fold(signals, event, Date.now());
    trackContext(self.folder, signals, event);
    warnOfContext(self, signals);
    return event.type === "tool" && !event.bySubagent ? { context: messagesForHook(self, signals, onceStored) } : {};
  });
  if (event.type === "dialog" && event.isQuestion && self.role === "task") {
    const text = `${event.reason} This one is a dialog, so answer it with cosaw_task_keys.`;
    self.bus.send({ from: self.session, to: MAIN, kind: "blocked", text });
  }
  if (!quiet) wake(self.store.repo.live);
  return reply;
}

export function takeReading(self: Self, reading: Reading): void {
  updateSignals(self.folder, (signals) => {
    recordReading(self.folder, signals, reading);
    warnOfContext(self, signals);
  });
  wake(self.store.repo.live);
}
