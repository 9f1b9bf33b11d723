import { connect } from "node:net";
import { messageOf, Refusal } from "../../host/refusal.ts";

/** Long enough for indexd to load its model and embed a batch. */
const PATIENT_MS = 120_000;
const NEWLINE = 0x0a;

export interface IndexdRequest {
  action: string;
  [field: string]: unknown;
}

/** indexd answered, and the answer was no. */
export class IndexdError extends Refusal {
  constructor(
    action: string,
    readonly reason: string,
  ) {
    super(/not found/i.test(reason) ? "not_found" : "unavailable", `indexd refused ${action}: ${reason}`);
  }
}

function exchange(path: string, line: string, timeoutMs: number): Promise<string> {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  const chunks: Buffer[] = [];
  const socket = connect(path, () => socket.write(`${line}\n`));
  const timer = setTimeout(() => reject(new Error(`no reply in ${timeoutMs / 1000} s`)), timeoutMs);
  socket.on("data", (chunk: Buffer) => {
    const end = chunk.indexOf(NEWLINE);
    chunks.push(end < 0 ? chunk : chunk.subarray(0, end));
    if (end >= 0) resolve(Buffer.concat(chunks).toString());
  });
  socket.on("error", reject);
  socket.on("close", () => reject(new Error("it closed the connection without a reply")));
  return promise.finally(() => {
    clearTimeout(timer);
    socket.destroy();
  });
}

/** One JSON line each way, on a connection of its own, so that a restarted daemon needs no reconnecting. */
export async function askIndexd<Reply>(path: string, request: IndexdRequest, timeoutMs = PATIENT_MS): Promise<Reply> {
  let reply: Reply & { error?: unknown };
  try {
    reply = JSON.parse(await exchange(path, JSON.stringify(request), timeoutMs));
  } catch (error) {
    throw new Refusal(
      "unavailable",
      `indexd at ${path} did not answer ${request.action}: ${messageOf(error)}. Check that cosmix-indexd is running. The embedded store is used only where that socket does not exist at start.`,
    );
  }
  if (reply.error) throw new IndexdError(request.action, String(reply.error));
  return reply;
}
