import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import type { NeedKind } from "../contract/statuses.ts";
import type { Trace } from "../drivers/driver.ts";
import { amend } from "../model/amend.ts";
import { LIMITS } from "../model/limits.ts";
import type { Parcel, Signals, TakenParcel } from "../model/signals.ts";
import { isFromPerson } from "../store/bus.ts";
import { now } from "../store/clock.ts";
import { inspect } from "./inspect.ts";
import { changeSignals, currentSignals } from "./intake.ts";
import { inboxOf } from "./observe.ts";
import { runningAgent } from "./running-agent.ts";
import type { Runtime } from "./runtime.ts";

/** A driver can only hand text to the agent's program. The conversation's transcript shows whether the model has it. */

const POLL_MS = 20;
const WATCH_MS = 1500;

export function logDelivery({ store }: Runtime, session: string, { what, id }: Parcel, status: string): void {
  store.log({ type: "delivery", session, status, detail: `${what} ${id}` });
}

export function haltDelivery({ store }: Runtime, session: string, problem: string, kind: NeedKind = "fault"): void {
  store.apply({ type: "task_held", session, kind, cause: `${problem}.` });
}

function acknowledge(runtime: Runtime, session: string, parcel: TakenParcel): void {
  const { store, bus } = runtime;
  const { what, id, inbox, conversation } = parcel;
  if (what === "brief") store.note(session, { receipt: { delivery: id, at: now() } });
  // A paste's steps are logged from the first to the last. The other ways have none to speak of.
  if (parcel.pasted) logDelivery(runtime, session, parcel, "received");
  changeSignals(runtime, session, (signals, { inbox: recipient }) => {
    // Again, in case whoever noted that the parcel was taken was killed before it could.
    if (inbox) bus.moveCursor(recipient, inbox.to);
    amend(signals, { handed: undefined, losses: undefined, blocked_messages: undefined });
    if (what === "brief" && conversation === signals.conversation) {
      amend(signals, { briefed: true, briefed_in: conversation });
    }
  });
}

/** Its messages are unread again, and a brief is still to be given. */
function takeBack(runtime: Runtime, session: string, parcel: TakenParcel, patch: Partial<Signals> = {}): void {
  changeSignals(runtime, session, (signals, { inbox: recipient }) => {
    if (parcel.inbox) runtime.bus.moveCursor(recipient, parcel.inbox.from);
    amend(signals, { ...patch, handed: undefined });
  });
}

function traceOf(runtime: Runtime, session: string, parcel: TakenParcel): Trace {
  const { transcripts } = runtime.driverOf(session);
  const { transcript, answered } = parcel;
  const trace: Trace = (transcript && transcripts?.trace(transcript, parcel)) || { kind: "absent" };
  // Where the agent keeps no transcript, or the user has turned that off, the model's answer is the only evidence.
  const isUnrecorded = trace.kind === "absent" && answered && !(transcript && transcripts?.hasConversation(transcript));
  return isUnrecorded ? { kind: "held" } : trace;
}

/** Before anything is given a second time, all of the transcript is searched, in case it has been rewritten. */
function isInConversation(runtime: Runtime, session: string, parcel: TakenParcel): boolean {
  return traceOf(runtime, session, { ...parcel, offset: 0, pasted: false }).kind === "held";
}

/** For an agent whose process has ended, so that its transcript is all that a resumed conversation will hold. */
export function settleReceipt(runtime: Runtime, session: string): void {
  const { handed } = currentSignals(runtime, session);
  if (!handed) return;
  if (isInConversation(runtime, session, handed)) acknowledge(runtime, session, handed);
  else {
    logDelivery(runtime, session, handed, "lost");
    takeBack(runtime, session, handed);
  }
}

/** The ids of the people's messages in a parcel's part of the inbox. */
function messagesIn({ bus, store }: Runtime, session: string, { inbox }: TakenParcel): string[] {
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
  parcel: TakenParcel,
  { words, kept }: Extract<Trace, { kind: "refused" }>,
): Promise<void> {
  const refusal = `Its ${parcel.what} has not reached the model, because a hook refused it: "${words}"`;
  const remedy = "have that hook let it pass (agents have COSAW_SESSION set)";
  if (kept) {
    // The model reads it when the conversation is resumed, so it must not be given again.
    logDelivery(runtime, session, parcel, "blocked");
    return haltDelivery(runtime, session, `${refusal} To go on, ${remedy}`);
  }
  // A blocked prompt may be put back in the input, where it would spoil whatever a person types next.
  await runtime.driverOf(session).screen?.clearInput(runningAgent(runtime, session, pane));
  logDelivery(runtime, session, parcel, "blocked");
  const carried = messagesIn(runtime, session, parcel);
  const { blocked_messages: blockedBefore = [] } = currentSignals(runtime, session);
  if (setAsideBlocked(runtime, carried, blockedBefore)) {
    logDelivery(runtime, session, parcel, "set_aside");
    return takeBack(runtime, session, parcel, { turn: "stopped" });
  }
  const isReplaceable = parcel.what === "message" && carried.length > 0;
  takeBack(runtime, session, parcel, { turn: "stopped", blocked_messages: isReplaceable ? carried : undefined });
  const otherWords = isReplaceable ? "send it other words, or " : "";
  haltDelivery(runtime, session, `${refusal} To go on, ${otherWords}${remedy}`, isReplaceable ? "refused" : "fault");
}

/** The turn is over, and the transcript has had time to catch up. */
function onSilence(runtime: Runtime, session: string, parcel: TakenParcel, losses: number): void {
  if (isInConversation(runtime, session, parcel)) {
    acknowledge(runtime, session, parcel);
    return;
  }
  logDelivery(runtime, session, parcel, "lost");
  const givesUp = losses + 1 >= LIMITS.lostDeliveries;
  if (givesUp) {
    const problem = `Its ${parcel.what} was given to ${runtime.driverOf(session).name} ${losses + 1} times, but is not in its conversation`;
    haltDelivery(runtime, session, problem, "stuck");
  }
  takeBack(runtime, session, parcel, { losses: givesUp ? undefined : losses + 1 });
}

/** Watches the transcript for a moment, and settles the parcel if that tells its fate. Safe to repeat. */
export async function confirmReceipt(
  runtime: Runtime,
  session: string,
  pane: Pane | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + WATCH_MS;
  for (;;) {
    signal?.throwIfAborted();
    const { handed, turn, active_at, losses = 0 } = currentSignals(runtime, session);
    if (!handed) return;
    if (!pane || pane.dead || !isRunning(pane.pid)) return settleReceipt(runtime, session);
    const trace = traceOf(runtime, session, handed);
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
