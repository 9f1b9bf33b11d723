import { type Bus, isFromPerson } from "../bus/bus.ts";
import type { Message } from "../contract/shapes.ts";
import { readSignals } from "./signals.ts";

const QUOTED_LENGTH = 120;

/** The messages that a session's model cannot yet be shown to have: those in its inbox, and those on their way. */
export function unreceived(bus: Bus, inbox: string, folder: string): Message[] {
  // On both sides of the signals, since a message moves from one to the other and, if it is refused, back.
  const before = bus.position(inbox);
  const onItsWay = readSignals(folder).handed?.inbox?.from ?? before;
  return bus.unread(inbox, Math.min(before, onItsWay, bus.position(inbox))).messages;
}

/** What to tell whoever wrote to a session that is being closed, if it has not read them all. */
export function describeUnread(messages: readonly Message[]): string | undefined {
  const theirs = messages.filter(isFromPerson);
  const [first] = theirs;
  if (!first) return undefined;
  const quoted = first.text.length > QUOTED_LENGTH ? `${first.text.slice(0, QUOTED_LENGTH)}…` : first.text;
  const more = theirs.length > 1 ? `, nor the ${theirs.length - 1} after it` : "";
  return `It never read the message from ${first.from} ("${quoted.replace(/\s+/g, " ")}")${more}.`;
}
