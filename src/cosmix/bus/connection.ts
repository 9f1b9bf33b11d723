import { BusFailure, type BusReply, type BusRequest, RC_ERROR } from "./bus.ts";
import { decode } from "./codec.ts";

/** Carries whole messages to a broker: a WebSocket, or a node in this process. */
export interface Link {
  address: string;
  write(text: string): void;
  close(): void | Promise<void>;
}

export interface LinkEvents {
  received(text: string): void;
  closed(): void;
}

/** Opens a link, or rejects with a `no_broker` failure. */
export type Dial = (events: LinkEvents) => Promise<Link>;

function rcOf(header: string | undefined): number {
  if (header === undefined) return 0;
  // An unreadable code must not pass for success.
  return /^\d+$/.test(header) ? Number(header) : RC_ERROR;
}

/** The calls in flight on one link. They end with it, so no later link can answer or repeat them. */
export class PendingCalls implements LinkEvents {
  private readonly waiting = new Map<string, (reply: BusReply | undefined) => void>();
  open = true;

  received(text: string): void {
    const message = decode(text);
    if (message?.headers.type !== "response") return;
    this.waiting.get(message.headers.id ?? "")?.({ ...message, rc: rcOf(message.headers.rc) });
  }

  closed(): void {
    this.open = false;
    for (const settle of this.waiting.values()) settle(undefined);
  }

  async replyTo(id: string, request: BusRequest, timeoutMs: number, signal?: AbortSignal): Promise<BusReply> {
    const { promise, resolve, reject } = Promise.withResolvers<BusReply>();
    const fail = (kind: BusFailure["kind"], what: string): void =>
      reject(new BusFailure(kind, `${what} It may have taken effect, and was not sent again.`));
    const { to, command } = request;
    const timer = setTimeout(
      fail,
      timeoutMs,
      "timeout",
      `${to} did not answer ${command} within ${timeoutMs / 1000}s.`,
    );
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    this.waiting.set(id, (reply) => {
      if (reply) resolve(reply);
      else fail("transport", `The connection to the broker closed before ${to} answered ${command}.`);
    });
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      this.waiting.delete(id);
    }
  }
}
