import {
  AckPolicy,
  type Consumer,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  jetstreamManager,
  RetentionPolicy,
} from "@nats-io/jetstream";
import { type KV, Kvm } from "@nats-io/kv";
import { millis, nanos } from "@nats-io/transport-node";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { FleetWorker } from "../shapes.ts";
import type { Connection } from "./connection.ts";
import { Ledger } from "./ledger.ts";
import { decode, encode, type Job, SUBJECTS } from "./protocol.ts";
import type { FleetSettings } from "./settings.ts";

const QUEUE = "COSAW_JOBS";
const CONSUMER = "workers";
const ROSTER = "cosaw_workers";
const DEFAULT_LEASE_SECONDS = 30;
/** Each running workflow is one unacknowledged job, and the server's default would cap the fleet at 1,000. */
const UNLIMITED = -1;
/** Each worker with room has one pull waiting. The default is 512, and it cannot be changed later. */
const MAX_WAITING_PULLS = 65_536;

const MAX_BYTES_REQUIRED = 10_113;
const NOT_FOUND: number[] = [JetStreamApiCodes.StreamNotFound, JetStreamApiCodes.ConsumerNotFound];

/** What the fleet keeps in JetStream. */
export interface Streams {
  ledger: Ledger;
  /** The live workers. A worker's key expires one lease after it was last written. */
  roster: KV;
  workers(): Promise<FleetWorker[]>;
  jobs: Consumer;
  leaseMs: number;
  /** False if that turn of that workflow was queued already. */
  enqueue(job: Job): Promise<boolean>;
}

function unlessNotFound(error: unknown): undefined {
  if (error instanceof JetStreamApiError && NOT_FOUND.includes(error.code)) return undefined;
  throw error;
}

/** Returns the lease, which is the time that the queue waits for a sign of life before it redelivers a job. */
async function ensureQueue(admin: JetStreamManager, settings: FleetSettings): Promise<number> {
  if (!(await admin.streams.info(QUEUE).catch(unlessNotFound))) {
    await admin.streams.add({
      name: QUEUE,
      subjects: [SUBJECTS.jobs],
      retention: RetentionPolicy.Workqueue,
      num_replicas: settings.replicas,
    });
  }
  const existing = (await admin.consumers.info(QUEUE, CONSUMER).catch(unlessNotFound))?.config.ack_wait;
  if (existing && settings.leaseSeconds === undefined) return millis(existing);
  const ack_wait = nanos((settings.leaseSeconds ?? DEFAULT_LEASE_SECONDS) * 1000);
  if (!existing) {
    await admin.consumers.add(QUEUE, {
      durable_name: CONSUMER,
      ack_policy: AckPolicy.Explicit,
      ack_wait,
      max_ack_pending: UNLIMITED,
      max_waiting: MAX_WAITING_PULLS,
    });
  } else if (existing !== ack_wait) await admin.consumers.update(QUEUE, CONSUMER, { ack_wait });
  return millis(ack_wait);
}

async function provision({ nats }: Connection, settings: FleetSettings): Promise<Streams> {
  const admin = await jetstreamManager(nats);
  const stream = admin.jetstream();
  const leaseMs = await ensureQueue(admin, settings);
  // Reads go to the leader: a replica that lags could tell a worker that it still has its lease.
  const bucket = (name: string, ttl?: number): Promise<KV> =>
    new Kvm(stream).create(name, { replicas: settings.replicas, allow_direct: false, ttl });
  const roster = await bucket(ROSTER, leaseMs);
  if ((await roster.status()).ttl !== leaseMs) {
    const age = nanos(leaseMs);
    await admin.streams.update(`KV_${ROSTER}`, { max_age: age, duplicate_window: age });
  }
  return {
    ledger: new Ledger(await bucket("cosaw_workflows"), await bucket("cosaw_launches")),
    roster,
    async workers() {
      // Not roster.keys(), which can stall and then miss keys while they are being overwritten.
      const { state } = await admin.streams.info(`KV_${ROSTER}`, { subjects_filter: ">" });
      const ids = Object.keys(state.subjects ?? {}).map((subject) => subject.slice(`$KV.${ROSTER}.`.length));
      const stored = await Promise.all(ids.sort().map((id) => roster.get(id)));
      return stored.flatMap((each) => (each?.operation === "PUT" ? decode<FleetWorker>(each) : []));
    },
    jobs: await stream.consumers.get(QUEUE, CONSUMER),
    leaseMs,
    async enqueue(job) {
      const receipt = await stream.publish(SUBJECTS.jobs, encode(job), { msgID: `${job.id}.${job.turn}` });
      return !receipt.duplicate;
    },
  };
}

/** Creates whatever is missing, so the orchestrator and the workers may start in any order. */
export async function openStreams(connection: Connection, settings: FleetSettings): Promise<Streams> {
  try {
    // Two that start together may both try to create a stream. The loser finds it there the second time.
    return await provision(connection, settings).catch(() => provision(connection, settings));
  } catch (error) {
    const remedy =
      error instanceof JetStreamApiError && error.code === MAX_BYTES_REQUIRED
        ? "The fleet's streams have no size limit, so give it an account without max_bytes_required."
        : "Start nats-server with --jetstream, and let this user manage streams.";
    throw new Refusal("unavailable", `Cannot use JetStream (${messageOf(error)}). ${remedy}`);
  }
}
