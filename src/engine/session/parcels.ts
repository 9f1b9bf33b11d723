import { noteConversation } from "../model/fold.ts";
import { closeParcel, type OpenParcel, type Parcel, type Signals } from "../model/signals.ts";
import type { Role } from "../model/task.ts";
import type { Unread } from "../store/bus.ts";
import { decideFate, readFate, writeOffer } from "../store/outbox.ts";
import type { OnceStored } from "../store/signals.ts";
import type { Runtime } from "./runtime.ts";

/** The engine's side of a parcel: it opens one, learns that the agent has taken it, or withdraws it. */

export type SessionAccess = Pick<Runtime, "store" | "bus" | "driverFor" | "folderOf">;

/** A session, while its signals are locked. */
export interface LockedSession {
  runtime: SessionAccess;
  session: string;
  folder: string;
  role: Role;
  inbox: string;
  signals: Signals;
  onceStored: OnceStored;
}

export function newParcelId(): string {
  return crypto.randomUUID().slice(0, 8);
}

/** Brings the signals up to date with the open parcel's fate, if that has been decided. */
export function noteFate({ runtime, folder, inbox, signals, onceStored }: LockedSession): void {
  const parcel = signals.expected;
  const fate = parcel && readFate(folder, parcel.id);
  if (!parcel || !fate) return;
  closeParcel(signals);
  if (fate.is === "withdrawn") return;
  if (fate.conversation && fate.transcript) noteConversation(signals, fate.conversation, fate.transcript);
  const { id, what, inbox: carried } = parcel;
  const { conversation, transcript } = signals;
  const offset = fate.offset ?? parcel.offset ?? 0;
  signals.handed = {
    id,
    what,
    inbox: carried,
    pasted: fate.asPrompt,
    mark: fate.mark,
    conversation,
    transcript,
    offset,
  };
  signals.active_at = Date.now();
  // The cursor moves after the signals are stored. The other way round, a reader or a crash between the two writes
  // would find the messages neither in the inbox nor in the signals.
  if (carried) onceStored(() => runtime.bus.moveCursor(inbox, carried.to));
}

/** Returns false if the agent has a parcel already, perhaps because it took the open one just now. */
function makeWay(locked: LockedSession): boolean {
  const { folder, signals } = locked;
  if (signals.expected) decideFate(folder, signals.expected.id, { is: "withdrawn" });
  noteFate(locked);
  return signals.handed === undefined;
}

/**
 * Opens a parcel, unless one with the same contents is open. An interrupted attempt to deliver that one may yet arrive,
 * and only under the same id is one of the two copies turned away.
 */
export function openParcel(locked: LockedSession, contents: Omit<Parcel, "id">): OpenParcel | undefined {
  const { runtime, signals } = locked;
  const { expected, transcript } = signals;
  if (expected?.what === contents.what && Bun.deepEquals(expected.inbox, contents.inbox)) return expected;
  if (!makeWay(locked)) return undefined;
  const offset = transcript ? runtime.driverFor(signals.agent).transcripts?.end(transcript) : undefined;
  signals.expected = { id: newParcelId(), ...contents, offset };
  return signals.expected;
}

/** Puts the unread messages where the agent can take them, and returns them. */
export function offerUnread(locked: LockedSession): Unread | undefined {
  const { runtime, folder, inbox, signals } = locked;
  if (signals.handed) return undefined;
  const unread = signals.briefed ? runtime.bus.unread(inbox) : undefined;
  if (!unread?.messages.length) {
    makeWay(locked);
    return undefined;
  }
  const before = signals.expected;
  const parcel = openParcel(locked, { what: "message", inbox: { from: unread.from, to: unread.to } });
  if (parcel && parcel !== before) {
    parcel.unprompted = true;
    writeOffer(folder, { parcel: parcel.id, messages: unread.messages });
  }
  return parcel && unread;
}

/** A parcel that is being submitted as a prompt is left as it is, unless the agent has begun a turn without it. */
export function keepOfferCurrent(locked: LockedSession): void {
  const { expected, turn } = locked.signals;
  const isBeingSubmitted = expected && !expected.unprompted && (turn === "stopped" || expected.what === "brief");
  if (!isBeingSubmitted) offerUnread(locked);
}
