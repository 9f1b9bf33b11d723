import { errors, type Msg } from "@nats-io/transport-node";
import { errorFrom } from "../../host/failure.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Connection } from "./connection.ts";
import { type Call, decode, type Entry, encode, type Reply, SUBJECTS } from "./protocol.ts";

/** A diff on a busy worker takes seconds. A worker that is gone costs no wait, since NATS says so at once. */
const READ_MS = 15_000;
/** Long enough to close an agent, or to clone a repo in order to read its checkpoint. */
const SLOW_MS = 60_000;

/** Carries a call to the worker that has, or had, its workflow, and brings back the engine's answer. */
export async function relay(connection: Connection, entry: Entry, call: Call, isRead: boolean): Promise<unknown> {
  const { id, host } = entry.report.workflow;
  if (entry.stage === "queued") {
    throw new Refusal("unavailable", `Workflow ${id} is waiting for a worker. Try again once one has it.`);
  }
  const payload = encode(call);
  connection.checkFits("The request", payload);
  const ask = (subject: string, timeout: number): Promise<Msg | undefined> =>
    connection.nats.request(subject, payload, { timeout }).catch((error: unknown) => {
      if (error instanceof errors.RequestError || error instanceof errors.TimeoutError) return undefined;
      throw error;
    });

  const waitMs = isRead ? READ_MS : SLOW_MS + Number(call.options.timeout ?? 0) * 1000;
  let answer = entry.worker ? await ask(SUBJECTS.calls(entry.worker), waitMs) : undefined;
  if (isRead && entry.stage === "settled") answer ??= await ask(SUBJECTS.anyWorker, SLOW_MS);
  if (!answer) {
    const effect = isRead ? "" : " It may have taken effect, so look before you repeat it.";
    throw new Refusal(
      "unavailable",
      `No worker answered for workflow ${id}, which was last on ${host ?? "none"}.${effect} See /api/workers.`,
    );
  }
  const reply = decode<Reply>(answer);
  if ("output" in reply) return reply.output;
  throw errorFrom(reply);
}
