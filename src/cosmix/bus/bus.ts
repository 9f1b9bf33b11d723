import { Refusal } from "../../host/refusal.ts";

export interface BusRequest {
  /** A service, such as `term` or `indexd.node2`. */
  to: string;
  command: string;
  /** Further headers. Those that route a message belong to the client, and are refused here. */
  headers?: Readonly<Record<string, string>>;
  /** Usually JSON. */
  body?: string;
}

export interface BusReply {
  /** 0 is success, 1 to 9 success with a warning, 10 or more an error. */
  rc: number;
  headers: Readonly<Record<string, string>>;
  body: string;
}

export interface CallOptions {
  /** Defaults to `CALL_TIMEOUT_MS`. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The mesh as its clients see it. A request goes out at most once: nothing is ever replayed. */
export interface Bus {
  /** Resolves with any answer, an error included. Rejects with a `BusFailure` when there is none. */
  call(request: BusRequest, options?: CallOptions): Promise<BusReply>;
  /** Resolves once the request is written, and expects no answer. */
  send(request: BusRequest): Promise<void>;
  /** Never connects. */
  status(): { connected: boolean; address: string | null };
  close(): Promise<void>;
}

export const BROKER = "noded";
export const CALL_TIMEOUT_MS = 60_000;
export const RC_ERROR = 10;

/** A request without an answer. Only `no_broker` proves that it was not sent. */
export class BusFailure extends Refusal {
  constructor(
    readonly kind: "no_broker" | "transport" | "timeout",
    message: string,
  ) {
    super("unavailable", message);
  }
}

/** What a successful reply means: null for no body, else its JSON, else its text. */
export function valueOfReply({ body }: BusReply, reviver?: Parameters<JSON["parse"]>[1]): unknown {
  if (body === "") return null;
  try {
    return JSON.parse(body, reviver);
  } catch {
    return body;
  }
}

/** What a failed reply says, wherever its sender chose to say it. */
export function errorOfReply(reply: BusReply): string {
  const value = valueOfReply(reply);
  const { error, message } = (typeof value === "object" && value !== null ? value : {}) as Record<string, unknown>;
  const named = reply.headers.error || (typeof error === "string" && error);
  if (!named) return reply.body || "unknown error";
  return typeof message === "string" && !named.includes(message) ? `${named}: ${message}` : named;
}

/** A failed reply as one line, with the request that it answers. */
export function describeFailure({ to, command }: BusRequest, reply: BusReply): string {
  return `${command} to ${to} failed with rc ${reply.rc}: ${errorOfReply(reply)}`;
}
