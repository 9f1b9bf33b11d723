import type { JsMsg } from "@nats-io/jetstream";
import { waitsInBacklog } from "../backlog.ts";
import type { Connection } from "../connection.ts";
import { held, queued } from "../entry.ts";
import type { Ledger } from "../ledger.ts";
import { nudgeHolder } from "../nudge.ts";
import { decode, type Entry, type Job, type Launch, SUBJECTS } from "../protocol.ts";
import type { Streams } from "../streams.ts";

export const BEATS_PER_LEASE = 3;
/**
 * After NATS was away every lease looks expired, so the holders get this long to reconnect too. One whose
 * connection dropped without a word needs three pings to notice.
 */
const RECONNECT_GRACE_MS = 20_000;
const RECONNECT_POLL_MS = 250;
const BACKLOG_POLL_MS = 2000;

export class LeaseLost extends Error {
  override readonly name = "LeaseLost";
}

export interface Claimant {
  id: string;
  host: string;
  connection: Connection;
  streams: Streams;
}

async function isHolderAtWork(connection: Connection, entry: Entry): Promise<boolean> {
  const deadline = (connection.upSince ?? performance.now()) + RECONNECT_GRACE_MS;
  while (!(await nudgeHolder(connection, entry))) {
    if (!entry.lease || performance.now() >= deadline) return false;
    await Bun.sleep(RECONNECT_POLL_MS);
  }
  return true;
}

/**
 * One worker's hold on one job. JetStream times it, and redelivers the job when the beats stop. The entry says
 * whose it is, which JetStream does not: it would take an acknowledgement from a worker that it gave up on.
 */
export class Lease implements Disposable {
  readonly job: Job;
  onNudge?: () => void;
  private readonly name = crypto.randomUUID();
  private readonly ledger: Ledger;
  private readonly resources = new DisposableStack();

  constructor(
    private readonly message: JsMsg,
    private readonly claimant: Claimant,
  ) {
    const { connection, streams } = claimant;
    this.job = decode(message);
    this.ledger = streams.ledger;
    const beat = (): void => {
      if (connection.upSince !== undefined) message.working();
    };
    this.resources.adopt(setInterval(beat, streams.leaseMs / BEATS_PER_LEASE), clearInterval);
    const nudges = connection.nats.subscribe(SUBJECTS.nudges(this.name), {
      callback: (error, nudge) => {
        if (!error) nudge.respond();
        this.onNudge?.();
      },
    });
    this.resources.defer(() => nudges.unsubscribe());
  }

  /** Whether it holds this job, and has not given it up. */
  isFor({ id, turn }: Job): boolean {
    return !this.resources.disposed && this.job.id === id && this.job.turn === turn;
  }

  /** Undefined if the job is over or not yet due, or if it was redelivered although its holder is still at work. */
  async claim(launch: Launch): Promise<Entry | undefined> {
    const { job, name, claimant } = this;
    const seen = await this.ledger.find(job.id);
    if (seen?.turn === job.turn && (await isHolderAtWork(claimant.connection, seen))) return undefined;
    if ((launch.queue || launch.after) && (await this.isHeldBack(launch))) return undefined;
    const isOver = ({ turn, stage }: Entry): boolean => turn > job.turn || stage === "settled";
    const entry = await this.ledger.update(job.id, (current) => {
      const due = queued(current, job, launch);
      const wasJustTaken = due.lease !== undefined && due.lease !== seen?.lease;
      return isOver(due) || wasJustTaken ? due : held(due, name, claimant);
    });
    if (isOver(entry)) this.message.ack();
    return entry.lease === name ? entry : undefined;
  }

  /** Its turn in the backlog has not come, so the job goes back for a while. */
  private async isHeldBack(launch: Launch): Promise<boolean> {
    const entry = await this.ledger.update(this.job.id, (current) => queued(current, this.job, launch));
    const waits = entry.turn === this.job.turn && (await waitsInBacklog(this.ledger, entry, launch.queue === true));
    if (waits) this.message.nak(BACKLOG_POLL_MS);
    return waits;
  }

  /** Changes the entry, and throws `LeaseLost` instead if the workflow is no longer this worker's. */
  update(change: (entry: Entry) => Entry): Promise<Entry> {
    return this.ledger.update(this.job.id, (entry) => {
      if (entry?.lease === this.name) return change(entry);
      throw new LeaseLost(`Workflow ${this.job.id} is no longer this worker's.`);
    });
  }

  confirm(): Promise<Entry> {
    return this.update((entry) => entry);
  }

  /** Gives up the hold. The job leaves the queue if the change settles it, and otherwise goes to the next worker. */
  async end(change: (entry: Entry) => Entry, delayMs?: number): Promise<Entry> {
    const entry = await this.update(change);
    this.resources.dispose();
    if (entry.stage === "settled") this.message.ack();
    else this.message.nak(delayMs);
    return entry;
  }

  [Symbol.dispose](): void {
    this.resources.dispose();
  }
}
