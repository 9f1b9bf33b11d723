import type { Message } from "../contract/shapes.ts";
import { type Bus, isFromPerson } from "../store/bus.ts";
import { readSignals } from "../store/signals.ts";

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

/** For whoever wrote to a session that is being closed. It quotes nothing, since the agent that takes over reads it too. */
export function describeUnread(messages: readonly Message[], workflowId: string): string | undefined {
  const theirs = messages.filter(isFromPerson);
  const [first] = theirs;
  if (!first) return undefined;
  const more = theirs.length > 1 ? `, nor ${theirs.length - 1} more` : "";
  const where = `bus-read ${workflowId} ${first.to}`;
  return `It never read the message from ${first.from} of ${first.at}${more} (see ${where}).`;
}
