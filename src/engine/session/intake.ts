import { basename, join } from "node:path";
import type { Message } from "../contract/shapes.ts";
import { LONGEST_HOOK_CONTEXT } from "../drivers/claude-code/hooks.ts";
import { endOfTranscript, tokensInTranscript } from "../drivers/claude-code/transcript.ts";
import type { AgentEvent, HookReply, Reading } from "../model/agent-events.ts";
import { fold, noteBeingTold, noteConversation } from "../model/fold.ts";
import type { Handover, Signals } from "../model/signals.ts";
import { closeExpected } from "../model/signals.ts";
import { Bus, formatMessages, MAIN, type Unread, wantsAttention } from "../store/bus.ts";
import { recordReading, recordTokens, takeWarnings } from "../store/readings.ts";
import { repoAt, wake } from "../store/repo.ts";
import { readSessionEntry } from "../store/sessions.ts";
import { type OnceStored, updateSignals } from "../store/signals.ts";
import { WorkflowStore } from "../store/workflow-store.ts";
import { closing, deliveryIn, messagesMark, newDeliveryId } from "./envelope.ts";
import { INSTRUCTIONS } from "./prompts/instructions.ts";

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
  parcel: Pick<Handover, "id" | "what" | "pasted" | "mark" | "inbox">,
  onceStored: OnceStored,
): void {
  const { conversation, transcript } = signals;
  // Also when this is not that delivery: a paste that is still on its way would bring the same messages again.
  closeExpected(signals);
  signals.handed = { ...parcel, conversation, transcript, offset: transcript ? endOfTranscript(transcript) : 0 };
  const carried = parcel.inbox;
  if (carried) onceStored(() => bus.moveCursor(inbox, carried.to));
}

/**
 * Every prompt passes the hook, so a second copy of a delivery, or a mangled one, is turned away here, whatever a
 * resend did at the terminal. Returns why, if so.
 */
function acceptPrompt(
  self: Self,
  signals: Signals,
  { text, conversation, transcript }: Extract<AgentEvent, { type: "prompt" }>,
  onceStored: OnceStored,
): string | undefined {
  if (conversation && transcript) noteConversation(signals, conversation, transcript);
  const delivery = deliveryIn(text);
  if (!delivery) return undefined;
  const { expected } = signals;
  if (signals.receipts.includes(delivery.id)) return "it has been sent already.";
  if (delivery.id !== expected?.id) return undefined;
  if (!delivery.intact) return "it did not arrive whole, and will be sent again.";
  const isMisplaced = expected.what === "message" && !signals.briefed;
  const isOvertaken = signals.handed || (expected.inbox && expected.inbox.from !== self.bus.position(self.inbox));
  if (isMisplaced || isOvertaken) {
    closeExpected(signals);
    return isMisplaced ? "this conversation has not had the brief, and will be given both." : "it is out of date.";
  }
  handOver(self, signals, { ...expected, pasted: true, mark: closing(expected.id) }, onceStored);
  return undefined;
}

/** The messages that may be handed to a working agent now. */
function dueMessages({ bus, inbox }: Self, signals: Signals): Unread | undefined {
  const unread = signals.briefed && !signals.handed ? bus.unread(inbox) : undefined;
  return unread?.messages.length ? unread : undefined;
}

function handOverMessages(
  self: Self,
  signals: Signals,
  { messages, ...inbox }: Unread,
  label: Pick<Handover, "id" | "mark">,
  onceStored: OnceStored,
): void {
  handOver(self, signals, { ...label, what: "message", pasted: false, inbox }, onceStored);
  if (messages.some(wantsAttention)) noteBeingTold(signals);
}

/** For the agent's own tool, whose result shows each message's id. */
export function readInbox(self: Self): Message[] {
  const messages = updateSignals(self.folder, (signals, onceStored) => {
    const unread = dueMessages(self, signals);
    const last = unread?.messages.at(-1);
    if (unread && last) handOverMessages(self, signals, unread, { id: newDeliveryId(), mark: last.id }, onceStored);
    return unread?.messages ?? [];
  });
  wake(self.store.repo.live);
  return messages;
}

/** Claude Code cuts a hook's longer output to a preview. Left unread, such messages are pasted whole when the turn ends. */
function messagesForHook(self: Self, signals: Signals, onceStored: OnceStored): string | undefined {
  const unread = dueMessages(self, signals);
  if (!unread) return undefined;
  const text = formatMessages(unread.messages);
  if (text.length > LONGEST_HOOK_CONTEXT && unread.messages.some(wantsAttention)) return INSTRUCTIONS.longMessage();
  const id = newDeliveryId();
  const mark = messagesMark(id);
  handOverMessages(self, signals, unread, { id, mark }, onceStored);
  // First, so that it shows even in the preview of a long run of reports.
  return `${mark}\n\n${text}`;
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
    const reject = event.type === "prompt" ? acceptPrompt(self, signals, event, onceStored) : undefined;
    if (reject) return { reject };
    // Most tool calls change nothing that the supervisor acts on.
    quiet = event.type === "tool" && signals.turn === "working" && !signals.dialog && !signals.blocked;
    fold(signals, event, Date.now());
    trackContext(self.folder, signals, event);
    warnOfContext(self, signals);
    if (event.type !== "tool" || event.bySubagent) return {};
    const isElsewhere = event.conversation !== undefined && event.conversation !== signals.conversation;
    return isElsewhere ? {} : { context: messagesForHook(self, signals, onceStored) };
  });
  if (event.type === "dialog" && event.isQuestion && self.role === "task") {
    const text = `${event.reason} This one is a dialog, so answer it with cosaw_task_keys.`;
    self.bus.send({ from: self.session, to: MAIN, kind: "blocked", text });
  }
  if (!quiet || reply.context) wake(self.store.repo.live);
  return reply;
}

export function takeReading(self: Self, reading: Reading): void {
  updateSignals(self.folder, (signals) => {
    recordReading(self.folder, signals, reading);
    warnOfContext(self, signals);
  });
  wake(self.store.repo.live);
}
