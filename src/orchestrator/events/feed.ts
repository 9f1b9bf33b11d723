import type { Task } from "../../engine/contract/shapes.ts";
import type { TaskMetrics, TrackedWorkflow } from "../shapes.ts";

/** About a minute and a half of 50 agents' metrics. Beyond it, a client is caught up from the database. */
const EVENTS_KEPT = 5000;
const IDS_PER_MILLISECOND = 1000;

/** Each event carries the whole of its subject, so the last one about a subject is all that a reader needs. */
export type FeedEvent = { id: number } & (
  | { type: "workflow"; data: TrackedWorkflow }
  | { type: "task"; data: Task }
  | { type: "metrics"; data: TaskMetrics }
);

export type Listener = (events: readonly FeedEvent[]) => void;

export function workflowIdOf(event: FeedEvent): string {
  return event.type === "workflow" ? event.data.id : event.data.workflow_id;
}

/** What is happening, for anything in this process that wants to follow it. */
export class Feed {
  private readonly listeners = new Set<Listener>();
  private readonly recent: FeedEvent[] = [];
  private counter: number;
  /** Every event after this id is still in `recent`. */
  private horizon: number;

  constructor(lastStoredId: number) {
    // Counting on from the clock keeps ids rising across restarts, although metrics' ids are never stored.
    this.counter = Math.max(lastStoredId, Date.now() * IDS_PER_MILLISECOND);
    this.horizon = this.counter;
  }

  get lastId(): number {
    return this.counter;
  }

  nextId(): number {
    return ++this.counter;
  }

  /** Listeners get the events as one batch, at once. */
  publish(events: readonly FeedEvent[]): void {
    if (events.length === 0) return;
    for (const event of events) this.recent.push(event);
    const dropped = this.recent.splice(0, this.recent.length - EVENTS_KEPT);
    this.horizon = dropped.at(-1)?.id ?? this.horizon;
    for (const listener of this.listeners) listener(events);
  }

  subscribe(listener: Listener): Disposable {
    this.listeners.add(listener);
    return { [Symbol.dispose]: () => this.listeners.delete(listener) };
  }

  /** Everything after that event, or undefined if some of it is no longer held. */
  after(id: number): FeedEvent[] | undefined {
    return id < this.horizon ? undefined : this.recent.filter((event) => event.id > id);
  }
}
