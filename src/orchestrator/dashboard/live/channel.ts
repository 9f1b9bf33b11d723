import { setTimeout as sleep } from "node:timers/promises";
import { type Feed, type FeedEvent, workflowIdOf } from "../../events/feed.ts";
import { type Send, sseFrame } from "../../events/sse.ts";
import { toHtml } from "../jsx/jsx-runtime.ts";
import { drawUpdate, type Page, type Region } from "./page.tsx";

/** However many events come, a region is drawn at most this often. */
const SHORTEST_GAP_MS = 300;
/** With no event at all, "2 min ago" still has to move on. */
const LONGEST_GAP_MS = 20_000;

export async function frameOf(id: string, region: Region): Promise<string> {
  return sseFrame({ data: toHtml(await drawUpdate(id, region)) });
}

/** One page, kept drawn for every tab that shows it. A region has one read under way at most. */
export class Channel implements Disposable {
  readonly tabs = new Set<Send>();
  private readonly frames = new Map<string, string>();
  private readonly subscription: Disposable;
  /** Aborted, and replaced, when what has been drawn may be out of date. */
  private freshness = new AbortController();
  private closed = false;

  constructor(
    private readonly page: Page,
    feed: Feed,
  ) {
    this.subscription = feed.subscribe((events) => {
      if (events.some((event) => this.concerns(event))) this.expire();
    });
    for (const [id, region] of Object.entries(page.regions)) void this.keepDrawn(id, region);
  }

  /** A tab begins with every region as it stands, so it need not know what it missed. */
  join(send: Send): void {
    this.tabs.add(send);
    send([...this.frames.values()].join(""));
  }

  expire(): void {
    this.freshness.abort();
    this.freshness = new AbortController();
  }

  private concerns(event: FeedEvent): boolean {
    const { workflowId } = this.page;
    return event.type !== "metrics" && (!workflowId || workflowIdOf(event) === workflowId);
  }

  private async keepDrawn(id: string, region: Region): Promise<void> {
    while (!this.closed) {
      const { signal } = this.freshness;
      this.publish(id, await frameOf(id, region));
      await sleep(SHORTEST_GAP_MS);
      if (this.closed) return;
      const gap = region.pollMs?.() ?? LONGEST_GAP_MS;
      await sleep(gap - SHORTEST_GAP_MS, undefined, { signal }).catch(() => {});
    }
  }

  private publish(id: string, frame: string): void {
    if (this.frames.get(id) === frame) return;
    this.frames.set(id, frame);
    for (const send of this.tabs) send(frame);
  }

  [Symbol.dispose](): void {
    this.closed = true;
    this.subscription[Symbol.dispose]();
    this.expire();
  }
}
