import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { Echo, Job, JobEnd, Reply, Request, Stage } from "./job.ts";

/**
 * Pipelines, parallel jobs and background programs, for a caller that cannot await. They need an event loop, so
 * another thread runs them while this one blocks.
 */

/** In a binary, the build places it by its path under src/. */
const ENTRY = Bun.isStandaloneExecutable ? "./host/jobs/worker.ts" : new URL("./worker.ts", import.meta.url);
const START_LIMIT_MS = 60_000;

class JobThread {
  private readonly channel = new MessageChannel();
  private readonly sent = new Int32Array(new SharedArrayBuffer(4));

  constructor() {
    const port = this.channel.port2;
    new Worker(ENTRY, { workerData: { port, sent: this.sent }, transferList: [port] }).unref();
    this.receive(START_LIMIT_MS);
  }

  send(request: Request): void {
    this.channel.port1.postMessage(request);
  }

  receive(timeoutMs?: number): Reply {
    for (;;) {
      const seen = Atomics.load(this.sent, 0);
      const reply = receiveMessageOnPort(this.channel.port1)?.message as Reply | undefined;
      if (reply?.kind === "failed") throw new Error(reply.reason);
      if (reply) return reply;
      if (Atomics.wait(this.sent, 0, seen, timeoutMs) === "timed-out") {
        throw new Error("the thread that runs programs did not start. Nothing was run");
      }
    }
  }
}

let thread: JobThread | undefined;

/** Runs jobs to their ends, so many at once. A job that fails, even to start, is a result. `echo` must not throw. */
export function runJobs(jobs: readonly Job[], atOnce: number, echo: Echo): JobEnd[] {
  thread ??= new JobThread();
  thread.send({ kind: "run", jobs, atOnce });
  for (;;) {
    const reply = thread.receive();
    if (reply.kind === "ended") return reply.ends;
    if (reply.kind === "echo") echo(reply.stream, reply.bytes);
  }
}

/** Starts a program that nothing waits for, and gives its id. It is reaped when it ends. */
export function startInBackground(stage: Stage, ownSession: boolean): number {
  thread ??= new JobThread();
  thread.send({ kind: "start", stage, ownSession });
  return (thread.receive() as Reply & { kind: "started" }).pid;
}
