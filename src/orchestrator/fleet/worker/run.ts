import type { Task, WorkflowReport } from "../../../engine/contract/shapes.ts";
import { type FencedClone, FencedOut, PushFailed } from "../../../engine/index.ts";
import { messageOf } from "../../../host/refusal.ts";
import type { Log } from "../../log.ts";
import { OneAtATime } from "../../one-at-a-time.ts";
import { released, settled, withReason } from "../entry.ts";
import type { Entry } from "../protocol.ts";
import { type Lease, LeaseLost } from "./lease.ts";
import { withReport } from "./report.ts";

const TICK_MS = 2000;
/** Events come in bursts, and one look serves for all of a burst. */
const SETTLE_MS = 50;

interface Parts {
  clone: FencedClone;
  lease: Lease;
  log: Log;
  /** Aborts when the worker is stopping, and will wait no longer. */
  leaving: AbortSignal;
  /** Why the engine would not carry out the job's order. */
  refusal?: string;
}

/** Sees one job through. The engine does the work and lands it; this keeps the checkpoint and the fleet up to date. */
export class Run {
  readonly clone: FencedClone;
  /** As last seen, for sampling. */
  tasks: Task[] = [];
  private readonly queue = new OneAtATime();
  private readonly checkHold = (): Promise<Entry> => this.parts.lease.confirm();
  private hasPushed = false;
  private hasRun = false;
  private trouble?: string;

  constructor(private readonly parts: Parts) {
    this.clone = parts.clone;
  }

  /** Returns once the lease has been ended. */
  async follow(): Promise<Entry> {
    const { clone, lease, leaving } = this.parts;
    using alarm = clone.alarm();
    lease.onNudge = () => alarm.ring();
    for (;;) {
      const ended = await this.queue.run("step", () => this.step()).catch((error: unknown) => this.endure(error));
      if (ended) return ended;
      await alarm.sleep(leaving.aborted ? SETTLE_MS : TICK_MS);
      await Bun.sleep(SETTLE_MS);
    }
  }

  /** Brings the remote and the entry up to date with the engine now, between two steps. */
  refresh(): Promise<Entry> {
    return this.queue.run("step", () => this.report());
  }

  private async updatedWith(report?: WorkflowReport): Promise<(entry: Entry) => Entry> {
    const checkpoint = await this.clone.pushedCheckpoint();
    return (entry) => ({ ...(report ? withReport(entry, report) : entry), checkpoint: checkpoint ?? entry.checkpoint });
  }

  private async report(): Promise<Entry> {
    const { clone, lease } = this.parts;
    const report = await clone.report();
    // Before the report goes out, so that a phase which anybody sees as merged is one that no worker will do again.
    await clone.pushCheckpointIfDue(this.checkHold);
    this.hasPushed = true;
    this.tasks = report.tasks;
    const update = await this.updatedWith(report);
    const { trouble } = clone;
    return lease.update((entry) => (trouble ? tryingAgain(update(entry), trouble) : update(entry)));
  }

  private async step(): Promise<Entry | undefined> {
    const { clone, lease, leaving } = this.parts;
    const { cancelling } = await lease.confirm();
    if (cancelling && (clone.isUnderway || (await clone.report()).workflow.status === "ready")) {
      await clone.call("workflow_cancel", { workflow_id: clone.id });
    } else if (leaving.aborted && clone.isUnderway && (await clone.release(this.checkHold))) {
      const update = await this.updatedWith();
      return lease.end((entry) => released(update(entry), "Its worker was stopped."));
    }

    if (!(await clone.keepRunning())) return this.settle();
    this.hasRun = true;
    await clone.answerLanding(async () => !(await lease.confirm()).cancelling);
    await clone.notify((await this.report()).report.workflow);
    this.trouble = undefined;
    return undefined;
  }

  /** NATS or the remote may be away for a while. The agents work on meanwhile. */
  private async endure(error: unknown): Promise<undefined> {
    const { clone, lease, log, leaving } = this.parts;
    if (error instanceof LeaseLost || error instanceof FencedOut || leaving.aborted) throw error;
    // A remote that takes no push at all shows at once, before the agents have spent anything.
    if (error instanceof PushFailed && !this.hasPushed) throw error;
    const message = messageOf(error);
    // The engine removes its branches as it lands, which may be from under a checkpoint. That passes.
    if (message === this.trouble) await lease.update((entry) => tryingAgain(entry, message)).catch(() => {});
    else log("warn", "step_failed", { workflow: clone.id, message });
    this.trouble = message;
    return undefined;
  }

  private async settle(): Promise<Entry> {
    const { clone, lease, refusal } = this.parts;
    await clone.pushCheckpoint(this.checkHold);
    const report = await clone.report();
    const update = await this.updatedWith(report);
    // A redelivered order may have been carried out already, so its refusal matters only if nothing came of it.
    const saysWhy = refusal !== undefined && !this.hasRun && report.workflow.status !== "merged";
    const entry = await lease.end((held) =>
      saysWhy ? withReason(update(settled(held)), refusal) : update(settled(held)),
    );
    await clone.notify(entry.report.workflow);
    return entry;
  }
}

function tryingAgain(entry: Entry, trouble: string): Entry {
  return withReason(entry, `Its worker is trying again: ${trouble}`);
}
