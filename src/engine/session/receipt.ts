import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import type { NeedKind } from "../contract/statuses.ts";
import { canResume, type Trace, traceInTranscript } from "../drivers/claude-code/transcript.ts";
import { amend } from "../model/amend.ts";
import { LIMITS } from "../model/limits.ts";
import type { Handover, Signals } from "../model/signals.ts";
import { isFromPerson } from "../store/bus.ts";
import { now } from "../store/clock.ts";
import { readSignals, updateSignals } from "../store/signals.ts";
import { inspect } from "./inspect.ts";
import { inboxOf } from "./observe.ts";
import type { Runtime } from "./runtime.ts";
import { Terminal } from "./terminal.ts";

/** A hook can only hand text to the agent's program. The conversation's transcript shows whether the model has it. */

const POLL_MS = 20;
const WATCH_MS = 1500;

function log({ store }: Runtime, session: string, { what, id }: Handover, status: string): void {
  store.log({ type: "delivery", session, status, detail: `${what} ${id}` });
}

export function haltDelivery({ store }: Runtime, session: string, problem: string, kind: NeedKind = "fault"): void {
  store.apply({ type: "task_held", session, kind, cause: `${problem}.` });
}

function acknowledge(runtime: Runtime, session: string, handover: Handover): void {
  const { store, bus } = runtime;
  const { what, id, inbox, conversation } = handover;
  if (what === "brief") store.note(session, { receipt: { delivery: id, at: now() } });
  // A paste's steps are logged from the first to the last. The other ways have none to speak of.
  if (handover.pasted) log(runtime, session, handover, "received");
  const recipient = inboxOf(store.read(), session);
  updateSignals(runtime.folderOf(session), (signals) => {
    // Again, in case the hook was killed before it could.
    if (inbox) bus.moveCursor(recipient, inbox.to);
    amend(signals, { handed: undefined, losses: undefined, blocked_messages: undefined });
    if (what === "brief" && conversation === signals.conversation) {
      amend(signals, { briefed: true, briefed_in: conversation });
    }
  });
}

/** Its messages are unread again, and a brief is still to be given. */
function takeBack(runtime: Runtime, session: string, handover: Handover, patch: Partial<Signals> = {}): void {
  const recipient = inboxOf(runtime.store.read(), session);
  updateSignals(runtime.folderOf(session), (signals) => {
    if (handover.inbox) runtime.bus.moveCursor(recipient, handover.inbox.from);
    amend(signals, { ...patch, handed: undefined });
  });
}

function traceOf({ transcript, mark, offset, pasted, answered }: Handover): Trace {
  const trace: Trace = transcript ? traceInTranscript(transcript, { mark, offset, pasted }) : { kind: "absent" };
  // Where the user has turned transcripts off, the model's answer is the only evidence.
  const isUnrecorded = trace.kind === "absent" && answered && !(transcript && canResume(transcript));
  return isUnrecorded ? { kind: "held" } : trace;
}

/** Before anything is given a second time, all of the transcript is searched, in case it has been rewritten. */
function isInConversation(handover: Handover): boolean {
  return traceOf({ ...handover, offset: 0, pasted: false }).kind === "held";
}

/** For an agent whose process has ended, so that its transcript is all that a resumed conversation will hold. */
export function settleHandover(runtime: Runtime, session: string): void {
  const { handed } = readSignals(runtime.folderOf(session));
  if (!handed) return;
  if (isInConversation(handed)) acknowledge(runtime, session, handed);
  else {
    log(runtime, session, handed, "lost");
    takeBack(runtime, session, handed);
  }
}

/** The ids of the people's messages in a handover's part of the inbox. */
function messagesIn({ bus, store }: Runtime, session: string, { inbox }: Handover): string[] {
  if (!inbox) return [];
  const recipient = inboxOf(store.read(), session);
  const carried = bus.since(recipient, inbox.from).filter(isFromPerson);
  const later = new Set(bus.since(recipient, inbox.to).map(({ id }) => id));
  return carried.map(({ id }) => id).filter((id) => !later.has(id));
}

/**
 * A message that a hook objects to must not shut out the ones after it, so those are tried without it. If they are
 * blocked too, it was not that message's fault, and it takes its place again. Returns whether there is more to try.
 */
function setAsideBlocked({ bus }: Runtime, carried: readonly string[], blockedBefore: readonly string[]): boolean {
  const suspects = carried.filter((id) => blockedBefore.includes(id) && !bus.isSetAside(id));
  const triesWithout = suspects.length > 0 && carried.some((id) => !blockedBefore.includes(id));
  for (const id of triesWithout ? suspects : carried) bus.setAside(id, triesWithout);
  return triesWithout;
}

async function onRefusal(
  runtime: Runtime,
  session: string,
  pane: Pane,
  handover: Handover,
  { words, kept }: Extract<Trace, { kind: "refused" }>,
): Promise<void> {
  const refusal = `Its ${handover.what} has not reached the model, because a hook refused it: "${words}"`;
  const remedy = "have that hook let it pass (agents have COSAW_SESSION set)";
  if (kept) {
    // The model reads it when the conversation is resumed, so it must not be given again.
    log(runtime, session, handover, "blocked");
    return haltDelivery(runtime, session, `${refusal} To go on, ${remedy}`);
  }
  // Claude Code puts a blocked prompt back in the composer, where it would spoil whatever a person types next.
  await new Terminal(runtime, session, pane).clearComposer();
  log(runtime, session, handover, "blocked");
  const carried = messagesIn(runtime, session, handover);
  const { blocked_messages: blockedBefore = [] } = readSignals(runtime.folderOf(session));
  if (setAsideBlocked(runtime, carried, blockedBefore)) {
    log(runtime, session, handover, "set_aside");
    return takeBack(runtime, session, handover, { turn: "stopped" });
  }
  const isReplaceable = handover.what === "message" && carried.length > 0;
  takeBack(runtime, session, handover, { turn: "stopped", blocked_messages: isReplaceable ? carried : undefined });
  const otherWords = isReplaceable ? "send it other words, or " : "";
  haltDelivery(runtime, session, `${refusal} To go on, ${otherWords}${remedy}`, isReplaceable ? "refused" : "fault");
}

/** The turn is over, and the transcript has had time to catch up. */
function onSilence(runtime: Runtime, session: string, handover: Handover, losses: number): void {
  if (isInConversation(handover)) {
    acknowledge(runtime, session, handover);
    return;
  }
  log(runtime, session, handover, "lost");
  const givesUp = losses + 1 >= LIMITS.lostDeliveries;
  if (givesUp) {
    const problem = `Its ${handover.what} was given to Claude Code ${losses + 1} times, but is not in its conversation`;
    haltDelivery(runtime, session, problem, "stuck");
  }
  takeBack(runtime, session, handover, { losses: givesUp ? undefined : losses + 1 });
}

/** Watches the transcript for a moment, and settles the handover if that tells its fate. Safe to repeat. */
export async function confirmHandover(
  runtime: Runtime,
  session: string,
  pane: Pane | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + WATCH_MS;
  for (;;) {
    signal?.throwIfAborted();
    const { handed, turn, active_at, losses = 0 } = readSignals(runtime.folderOf(session));
    if (!handed) return;
    if (!pane || pane.dead || !isRunning(pane.pid)) return settleHandover(runtime, session);
    const trace = traceOf(handed);
    if (trace.kind === "held") return acknowledge(runtime, session, handed);
    if (trace.kind === "refused") return onRefusal(runtime, session, pane, handed, trace);
    if (turn === "stopped" && Date.now() - active_at > LIMITS.transcriptLagMs) {
      return onSilence(runtime, session, handed, losses);
    }
    if (performance.now() > deadline) break;
    await Bun.sleep(POLL_MS);
  }
  // A person may have pressed Escape while a slow hook had the prompt.
  if (pane) await inspect(runtime, session, pane);
}
