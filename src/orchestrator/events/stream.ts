import type { Mirror } from "../service/mirror.ts";
import { type Feed, type FeedEvent, workflowIdOf } from "./feed.ts";
import { sseFrame, sseResponse } from "./sse.ts";

export interface Subscription {
  workflow_id?: string;
  types?: readonly FeedEvent["type"][];
  last_event_id?: number;
}

/** However many clients listen, an event is serialised once. */
const frames = new WeakMap<FeedEvent, string>();

function frameOf(event: FeedEvent): string {
  const frame = frames.get(event) ?? sseFrame({ id: event.id, event: event.type, data: JSON.stringify(event.data) });
  frames.set(event, frame);
  return frame;
}

/** The feed as Server-Sent Events, beginning with whatever the client has missed. */
export function eventStream(feed: Feed, mirror: Mirror, subscription: Subscription): Response {
  const { workflow_id: workflowId, types, last_event_id: lastSeen } = subscription;
  const wanted = (event: FeedEvent): boolean =>
    (!types || types.includes(event.type)) && (!workflowId || workflowIdOf(event) === workflowId);
  const framesOf = (events: readonly FeedEvent[]): string => events.filter(wanted).map(frameOf).join("");

  /** Gives the client an id to resume from, and one that follows a workflow its present state. */
  const beginning = (event: "ready" | "reset"): string => {
    const marker = sseFrame({
      id: feed.lastId,
      event,
      data: JSON.stringify({ at: new Date().toISOString() }),
    });
    const followed = workflowId && mirror.findWorkflow(workflowId);
    return marker + (followed ? framesOf([{ id: feed.nextId(), type: "workflow", data: followed }]) : "");
  };

  const opening = (): string => {
    if (lastSeen === undefined) return beginning("ready");
    const missed = lastSeen > feed.lastId ? undefined : (feed.after(lastSeen) ?? mirror.changesAfter(lastSeen));
    return missed ? framesOf(missed) : beginning("reset");
  };

  return sseResponse((send) => {
    send(opening());
    return feed.subscribe((events) => send(framesOf(events)));
  });
}
