import { Refusal } from "../../host/refusal.ts";
import type { Connection } from "./connection.ts";
import { abandoned, queued, withReason } from "./entry.ts";
import { unknownWorkflow } from "./ledger.ts";
import { nudgeHolder } from "./nudge.ts";
import { type Entry, encode, type Job, type Launch, type Order } from "./protocol.ts";
import type { Streams } from "./streams.ts";

const CANCEL_SECONDS = 30;
const POLL_MS = 200;

function cancelled(entry: Entry): Entry {
  if (entry.stage === "held") {
    const reason = "It is being cancelled. If its worker is gone, the next one to have room will do that.";
    return withReason({ ...entry, cancelling: true }, reason);
  }
  if (entry.stage === "settled" && entry.report.workflow.status !== "ready") return entry;
  return abandoned(entry, "cancelled", "It was cancelled while no worker had it.");
}

/** The requests that need no worker to be there: each is in JetStream before it returns. */
export class Dispatch {
  constructor(
    private readonly connection: Connection,
    private readonly streams: Streams,
  ) {}

  /** With an id that the fleet has already, returns that workflow. */
  async start(asked: Launch): Promise<Entry> {
    const { ledger, enqueue } = this.streams;
    this.connection.checkFits("The request", encode(asked));
    const existing = await ledger.find(asked.id);
    if (existing) return existing;
    const launch = await ledger.keepLaunch(asked);
    const job: Job = { id: launch.id, turn: 1 };
    await enqueue(job);
    return ledger.update(job.id, (entry) => queued(entry, job, launch));
  }

  /** Queues a workflow that has ended for another turn. */
  async order({ turn, checkpoint, report }: Entry, order: Order): Promise<Entry> {
    const { ledger, enqueue } = this.streams;
    const { id } = report.workflow;
    if (!checkpoint && order.command !== "workflow_run") {
      throw new Refusal("conflict", `Workflow ${id} never began on a worker. Retry it first; nothing was changed.`);
    }
    const job: Job = { id, turn: turn + 1, order };
    this.connection.checkFits("The request", encode(job));
    const launch = await ledger.launch(id);
    if (!(await enqueue(job))) {
      throw new Refusal("conflict", `Another request has just relaunched ${id}. Wait for it to end.`);
    }
    return ledger.update(id, (entry) => queued(entry, job, launch));
  }

  async cancel(id: string): Promise<Entry> {
    const entry = await this.streams.ledger.update(id, (current) => {
      if (!current) throw unknownWorkflow(id);
      return cancelled(current);
    });
    return (await nudgeHolder(this.connection, entry)) ? this.outcome(id, CANCEL_SECONDS) : entry;
  }

  /** Waits until a workflow ends or needs input, or the time is up. */
  async outcome(id: string, seconds: number): Promise<Entry> {
    const deadline = performance.now() + seconds * 1000;
    for (;;) {
      const entry = await this.streams.ledger.get(id);
      const isStuck = entry.report.workflow.status === "needs_input" && !entry.cancelling;
      if (entry.stage === "settled" || isStuck || performance.now() >= deadline) return entry;
      await Bun.sleep(POLL_MS);
    }
  }
}
