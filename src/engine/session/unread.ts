import { type Bus, isFromPerson } from "../bus/bus.ts";
import type { Message } from "../contract/shapes.ts";
import { readSignals } from "./signals.ts";

const QUOTED_LENGTH = 120;

/** The messages that a session's model cannot yet be shown to have: in its inbox, on their way, or set aside. */
export function unreceived(bus: Bus, inbox: string, folder: string): Message[] {
  // On both sides of the signals, since a message moves from one to the other and, if it is refused, back.
  const before = bus.position(inbox);
  const onItsWay = readSignals(folder).handed?.inbox?.from ?? before;
  const from = Math.min(before, onItsWay, bus.position(inbox));
  const all = bus.since(inbox, 0);
  const waiting = new Set(bus.since(inbox, from).map(({ id }) => id));
  return all.filter((message) => waiting.has(message.id) || (isFromPerson(message) && bus.isSetAside(message.id)));
}

/** What to tell whoever wrote to a session that is being closed, if it has not read them all. */
export function describeUnread(messages: readonly Message[]): string | undefined {
  const theirs = messages.filter(isFromPerson);
  const [first] = theirs;
  if (!first) return undefined;
  const quoted = first.text.length > QUOTED_LENGTH ? `${first.text.slice(0, QUOTED_LENGTH)}…` : first.text;
  const more = theirs.length > 1 ? `, nor ${theirs.length - 1} more` : "";
  return `It never read the message from ${first.from} ("${quoted.replace(/\s+/g, " ")}")${more}.`;
}
