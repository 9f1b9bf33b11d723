import type { Task } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import { isConcluded, statusOf } from "../../../engine/model/workflow.ts";
import { loadConfig } from "../../../engine/store/config/load.ts";
import { WAKE_FILE } from "../../../engine/store/repo.ts";
import { runNotifyCommands } from "../../../engine/supervisor/announce.ts";
import { reviveSupervisors } from "../../../engine/supervisor/presence.ts";
import { viewReport } from "../../../engine/supervisor/views.ts";
import { messageOf } from "../../../host/refusal.ts";
import { Alarm } from "../../../host/watch.ts";
import type { Log } from "../../log.ts";
import { Turns } from "../../turns.ts";
import { released, settled, withWorkflow } from "../entry.ts";
import type { Entry, Launch } from "../protocol.ts";
import type { Clone } from "./clone.ts";
import { type Lease, LeaseLost } from "./lease.ts";
import { Pushes } from "./pushes.ts";
import { FencedOut, PushFailed } from "./remote.ts";
import { withReport } from "./report.ts";

const TICK_MS = 2000;
/** Events come in bursts, and one look serves for all of a burst. */
const SETTLE_MS = 50;

interface Parts {
  clone: Clone;
  lease: Lease;
  launch: Launch;
  log: Log;
  /** Aborts when the worker is stopping, and will wait no longer. */
  leaving: AbortSignal;
}

/** Sees one turn of a workflow through: the engine does the work, and this tells the remote and the fleet. */
export class Run {
  readonly clone: Clone;
  /** As last seen, for sampling. */
  tasks: Task[] = [];
  private readonly pushes: Pushes;
  private readonly turns = new Turns();
  private notified?: string;
  private trouble?: string;

  constructor(private readonly parts: Parts) {
    this.clone = parts.clone;
    this.pushes = new Pushes(parts.clone, parts.lease, parts.launch.land !== false);
  }

  /** Returns once the lease has been ended. */
  async carry(): Promise<Entry> {
    const { clone, lease, leaving } = this.parts;
    using alarm = new Alarm(clone.store.repo.live, WAKE_FILE);
    lease.onNudge = () => alarm.ring();
    for (;;) {
      const ended = await this.turns.take("step", () => this.step()).catch((error: unknown) => this.endure(error));
      if (ended) return ended;
      await alarm.sleep(leaving.aborted ? SETTLE_MS : TICK_MS);
      await Bun.sleep(SETTLE_MS);
    }
  }

  /** Brings the remote and the entry up to date with the engine now, between two steps. */
  refresh(): Promise<Entry> {
    return this.turns.take("step", () => this.report());
  }

  private async report(): Promise<Entry> {
    const current = await this.clone.readCurrent();
    const { record } = current;
    // First, so that a phase which anybody sees as merged is one that no worker will do again.
    if (!isConcluded(record)) await this.pushes.checkpointIfDue(record);
    const report = viewReport(current);
    this.tasks = report.tasks;
    return this.parts.lease.update((entry) => withReport(this.withCheckpoint(entry), report));
  }

  private async step(): Promise<Entry | undefined> {
    const { clone, lease, leaving } = this.parts;
    const { cancelling } = await lease.confirm();
    const before = clone.store.read();
    const isUnderway = !isConcluded(before);
    if (cancelling && (isUnderway || statusOf(before) === "ready")) {
      await clone.call({ command: "workflow_cancel", options: {} });
    } else if (leaving.aborted && isUnderway) return this.handOver();

    if (clone.store.isActive()) {
      await reviveSupervisors(clone.store.repo);
      await this.notify(await this.report());
    } else if (await this.pushes.conclude(clone.store.read())) return this.settle();
    else lease.onNudge?.();
    this.trouble = undefined;
    return undefined;
  }

  /** NATS or the remote may be away for a while. The agents work on meanwhile. */
  private async endure(error: unknown): Promise<undefined> {
    const { clone, lease, log, leaving } = this.parts;
    if (error instanceof LeaseLost || error instanceof FencedOut || leaving.aborted) throw error;
    // A remote that takes no push at all shows at once, before the agents have spent anything.
    if (error instanceof PushFailed && !this.pushes.pushed) throw error;
    const message = messageOf(error);
    // The engine removes its branches as it lands, which may be from under a checkpoint. That passes.
    if (message === this.trouble) {
      const reason = `Its worker is trying again: ${message}`;
      await lease.update((entry) => withWorkflow(entry, { reason })).catch(() => {});
    } else log("warn", "step_failed", { workflow: clone.id, message });
    this.trouble = message;
    return undefined;
  }

  private async settle(): Promise<Entry> {
    const report = viewReport(await this.clone.readCurrent());
    const entry = await this.parts.lease.end((held) => withReport(settled(this.withCheckpoint(held)), report));
    await this.notify(entry);
    return entry;
  }

  private async handOver(): Promise<Entry> {
    const { clone, lease } = this.parts;
    // The record as it was while it ran, with the work as it is once the agents have stopped.
    const record = clone.store.read();
    await clone.stop();
    await this.pushes.checkpoint(record);
    return lease.end((entry) => released(this.withCheckpoint(entry), "Its worker was stopped."));
  }

  private withCheckpoint(entry: Entry): Entry {
    return { ...entry, checkpoint: this.pushes.pushed ?? entry.checkpoint };
  }

  private async notify({ report: { workflow } }: Entry): Promise<void> {
    const { status, reason } = workflow;
    const occasion = status === "needs_input" || hasEnded(status) ? `${status} ${reason}` : undefined;
    const isNews = occasion !== undefined && occasion !== this.notified;
    this.notified = occasion;
    const { runtime, store } = this.clone;
    if (isNews) await runNotifyCommands(runtime, loadConfig(store.repo).notify, workflow);
  }
}
