import { type MessagePort, workerData } from "node:worker_threads";
import { messageOf } from "../refusal.ts";
import type { Echo, Job, JobEnd, Reply, Request } from "./job.ts";
import { runJob, startStage } from "./running.ts";

/** The entry of the thread that runs jobs while the main one waits. `sent` counts replies, and wakes it. */
const { port, sent } = workerData as { port: MessagePort; sent: Int32Array };

function tell(reply: Reply): void {
  port.postMessage(reply);
  Atomics.add(sent, 0, 1);
  Atomics.notify(sent, 0);
}

const echo: Echo = (stream, bytes) => tell({ kind: "echo", stream, bytes });

async function runAll(jobs: readonly Job[], atOnce: number): Promise<JobEnd[]> {
  const ends: JobEnd[] = [];
  const waiting = jobs.entries();
  const runInTurn = async (): Promise<void> => {
    for (const [index, job] of waiting) ends[index] = await runJob(job, echo);
  };
  await Promise.all(Array.from({ length: atOnce }, runInTurn));
  return ends;
}

port.on("message", async (request: Request) => {
  try {
    if (request.kind === "run") tell({ kind: "ended", ends: await runAll(request.jobs, request.atOnce) });
    else tell({ kind: "started", pid: startStage(request.stage, request.ownSession) });
  } catch (error) {
    tell({ kind: "failed", reason: messageOf(error) });
  }
});
tell({ kind: "ready" });
