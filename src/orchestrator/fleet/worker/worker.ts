import type { JsMsg } from "@nats-io/jetstream";
import { messageOf } from "../../../host/refusal.ts";
import { VERSION } from "../../../host/version.ts";
import type { Log } from "../../log.ts";
import { Sampler } from "../../metrics/sampler.ts";
import { repeat } from "../../repeat.ts";
import type { FleetWorker } from "../../shapes.ts";
import type { Connection } from "../connection.ts";
import { encode, type Samples, SUBJECTS } from "../protocol.ts";
import type { WorkerSettings } from "../settings.ts";
import { openStreams, type Streams } from "../streams.ts";
import { answerCall } from "./calls.ts";
import type { Clones } from "./clones.ts";
import { runJob } from "./job.ts";
import { BEATS_PER_LEASE, Lease, LeaseLost } from "./lease.ts";
import type { Run } from "./run.ts";

const SAMPLE_MS = 1000;
const RETRY_MS = 500;
const SHORTEST_PULL_MS = 1000;

export interface WorkerParts {
  settings: WorkerSettings;
  /** The engine's COSAW_HOME. */
  home: string;
  connection: Connection;
  streams: Streams;
  clones: Clones;
  log: Log;
  /** Aborts when it is to take no more work. */
  draining: AbortSignal;
  /** Aborts when it is to give up what it still has. */
  leaving: AbortSignal;
}

/** Pulls a job whenever it has room, and meanwhile answers for the workflows that it has. */
export class Worker {
  readonly id: string;
  private readonly startedAt = new Date().toISOString();
  private readonly jobs = new Set<Promise<void>>();
  private readonly leases = new Set<Lease>();
  private readonly runs = new Map<string, Run>();
  private readonly sampler: Sampler;
  private streams: Streams;

  constructor(private readonly parts: WorkerParts) {
    this.id = `${parts.settings.name.replace(/[^\w-]/g, "_")}-${crypto.randomUUID().slice(0, 8)}`;
    this.streams = parts.streams;
    this.sampler = new Sampler(parts.home);
  }

  /** Returns once the worker is listed, and calls can reach it. */
  async join(): Promise<void> {
    const { connection, clones } = this.parts;
    const serving = { worker: this.id, connection, ledger: this.streams.ledger, clones, runs: this.runs };
    for (const subject of [SUBJECTS.calls(this.id), SUBJECTS.anyWorker]) {
      connection.nats.subscribe(subject, {
        queue: "workers",
        callback: (error, request) => void (error ?? answerCall(serving, request)),
      });
    }
    await this.announce();
  }

  /** Until it has drained. */
  async work(): Promise<void> {
    const { settings, connection, log, draining } = this.parts;
    {
      using _roster = repeat("roster", this.streams.leaseMs / BEATS_PER_LEASE, log, () => this.announce());
      using _samples = repeat("sample", SAMPLE_MS, log, () => this.sample());
      const drained = new Promise((resolve) => draining.addEventListener("abort", resolve));
      while (!draining.aborted) {
        if (this.jobs.size < settings.slots) await this.pull().catch(() => this.recover());
        else await Promise.race([drained, ...this.jobs]);
      }
      this.announceSoon();
      await Promise.all(this.jobs);
    }
    if (connection.upSince !== undefined) await this.streams.roster.delete(this.id).catch(() => {});
  }

  /** One job at a time, so that none waits here while another worker is idle. */
  private async pull(): Promise<void> {
    const { connection, draining } = this.parts;
    connection.requireUp();
    // Short, because a pull outlives a worker that freezes, and a job sent to it waits out a whole lease.
    const expires = Math.max(SHORTEST_PULL_MS, Math.round(this.streams.leaseMs / BEATS_PER_LEASE));
    const pull = await this.streams.jobs.fetch({ max_messages: 1, expires });
    const stop = (): void => void pull.close();
    connection.onReconnect = stop;
    draining.addEventListener("abort", stop);
    if (draining.aborted) stop();
    try {
      for await (const message of pull) {
        const job = this.take(message).finally(() => this.jobs.delete(job));
        this.jobs.add(job);
      }
    } finally {
      draining.removeEventListener("abort", stop);
    }
  }

  /** A server that comes back may have come back empty. */
  private async recover(): Promise<void> {
    const { connection, settings } = this.parts;
    await Bun.sleep(RETRY_MS);
    if (connection.upSince === undefined) return;
    this.streams = await openStreams(connection, settings).catch(() => this.streams);
  }

  /** If anything here fails, the beats stop and JetStream redelivers the job. */
  private async take(message: JsMsg): Promise<void> {
    const { id, streams } = this;
    const { settings, connection, clones, log, leaving } = this.parts;
    const host = settings.name;
    try {
      using lease = new Lease(message, { id, host, connection, streams });
      // Its own job comes back if it was too busy to beat, and then it might be too busy to answer its own nudge.
      if ([...this.leases].some((held) => held.isFor(lease.job))) return;
      const launch = await streams.ledger.launch(lease.job.id);
      const entry = await lease.claim(launch);
      if (!entry) return;
      log("info", "workflow_taken", { workflow: launch.id, turn: entry.turn });
      using _listed = this.list(lease);
      await runJob({ lease, launch, entry, host, clones, log, leaving, expose: (run) => this.expose(run) });
      await clones.prune();
    } catch (error) {
      log("warn", error instanceof LeaseLost ? "lease_lost" : "job_failed", { message: messageOf(error) });
    }
  }

  private list(lease: Lease): Disposable {
    this.leases.add(lease);
    this.announceSoon();
    return {
      [Symbol.dispose]: () => {
        this.leases.delete(lease);
        this.announceSoon();
      },
    };
  }

  private expose(run: Run): Disposable {
    this.runs.set(run.clone.id, run);
    return { [Symbol.dispose]: () => this.runs.delete(run.clone.id) };
  }

  private async announce(): Promise<void> {
    const { settings, connection, draining } = this.parts;
    connection.requireUp();
    const worker: FleetWorker = {
      id: this.id,
      host: settings.name,
      version: VERSION,
      status: draining.aborted ? "draining" : "up",
      slots: settings.slots,
      workflows: [...this.leases].map(({ job }) => job.id),
      started_at: this.startedAt,
      seen_at: new Date().toISOString(),
    };
    await this.streams.roster.put(this.id, encode(worker));
  }

  /** If this fails, the next beat says the same. */
  private announceSoon(): void {
    this.announce().catch(() => {});
  }

  private async sample(): Promise<void> {
    const tasks = [...this.runs.values()].flatMap((run) => run.tasks.filter(({ alive }) => alive));
    const points = (await this.sampler.sample(tasks)).flatMap(({ session, workflow_id, ...point }) => {
      const task = tasks.find((each) => each.session === session);
      return task ? { of: { workflow_id, role: task.role, phase: task.phase, slug: task.slug }, point } : [];
    });
    const { nats, upSince } = this.parts.connection;
    if (points.length > 0 && upSince !== undefined) {
      nats.publish(SUBJECTS.metrics, encode({ points } satisfies Samples));
    }
  }
}
