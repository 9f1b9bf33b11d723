import type { Feed } from "../../events/feed.ts";
import { type Send, sseFrame, sseResponse } from "../../events/sse.ts";
import { HEADERS } from "../responses.ts";
import { Channel, frameOf } from "./channel.ts";
import type { Page } from "./page.tsx";

/** A browser allows a site six connections, and needs some of them for pages and forms. */
export const STREAMS_PER_VISITOR = 4;
const PULSE_MS = 5000;
/** A comment would keep the stream open, but only an event lets the page notice that it has gone silent. */
const PULSE = sseFrame({ event: "pulse", data: "" });

interface Stream {
  visitor: string;
  end(): void;
}

/** The open tabs' streams. Tabs at one address share a channel. */
export class Streams {
  private readonly channels = new Map<string, Channel>();
  private readonly open = new Set<Stream>();

  constructor(
    private readonly feed: Feed,
    private readonly pulseMs = PULSE_MS,
  ) {}

  /** Past a visitor's share, a stream ends after one update. The tab asks again, and so falls back on polling. */
  async respond(address: string, page: Page, visitor: string): Promise<Response> {
    const held = [...this.open].filter((stream) => stream.visitor === visitor).length;
    if (held < STREAMS_PER_VISITOR)
      return sseResponse((send, end) => this.follow(address, page, { visitor, end }, send));
    const frames = await Promise.all(Object.entries(page.regions).map(([id, region]) => frameOf(id, region)));
    return new Response(frames.join(""), { headers: { ...HEADERS, "content-type": "text/event-stream" } });
  }

  endAllOf(visitor: string | undefined): void {
    for (const stream of this.open) if (stream.visitor === visitor) stream.end();
  }

  /** For changes that the feed does not carry, such as a stored brief. */
  redraw(): void {
    for (const channel of this.channels.values()) channel.expire();
  }

  private follow(address: string, page: Page, stream: Stream, send: Send): Disposable {
    const channel = this.channels.get(address) ?? new Channel(page, this.feed);
    const pulse = setInterval(send, this.pulseMs, PULSE);
    this.channels.set(address, channel);
    this.open.add(stream);
    channel.join(send);
    return {
      [Symbol.dispose]: () => {
        clearInterval(pulse);
        this.open.delete(stream);
        channel.tabs.delete(send);
        if (channel.tabs.size > 0) return;
        channel[Symbol.dispose]();
        this.channels.delete(address);
      },
    };
  }
}
