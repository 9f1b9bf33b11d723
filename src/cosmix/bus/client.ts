import { type Bus, type BusReply, type BusRequest, CALL_TIMEOUT_MS, type CallOptions } from "./bus.ts";
import { encodeRequest } from "./codec.ts";
import { type Dial, type Link, PendingCalls } from "./connection.ts";

interface Connection {
  link: Link;
  calls: PendingCalls;
}

/** An anonymous client that connects at its first request, and again at the first after a disconnection. */
export class BusClient implements Bus {
  private connection?: Connection;
  private dialling?: Promise<Connection>;
  private lastId = 0;

  constructor(private readonly dial: Dial) {}

  async call(request: BusRequest, options: CallOptions = {}): Promise<BusReply> {
    const { timeoutMs = CALL_TIMEOUT_MS, signal } = options;
    const id = String(++this.lastId);
    const text = encodeRequest(request, id);
    const { link, calls } = await this.connect();
    signal?.throwIfAborted();
    const reply = calls.replyTo(id, request, timeoutMs, signal);
    link.write(text);
    return reply;
  }

  async send(request: BusRequest): Promise<void> {
    const text = encodeRequest(request);
    const { link } = await this.connect();
    link.write(text);
  }

  status(): ReturnType<Bus["status"]> {
    return {
      connected: this.connection?.calls.open ?? false,
      address: this.connection?.link.address ?? null,
    };
  }

  async close(): Promise<void> {
    await this.connection?.link.close();
  }

  private async connect(): Promise<Connection> {
    if (this.connection?.calls.open) return this.connection;
    this.dialling ??= this.open().finally(() => {
      this.dialling = undefined;
    });
    return this.dialling;
  }

  private async open(): Promise<Connection> {
    const calls = new PendingCalls();
    this.connection = { calls, link: await this.dial(calls) };
    return this.connection;
  }
}
