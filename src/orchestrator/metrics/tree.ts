import type { UsageSnapshot } from "../../host/processes/usage.ts";
import type { MetricPoint } from "../shapes.ts";

/** Counted in samples, which are a second apart. */
const MEMORY_EVERY = 3;
const IO_EVERY = 5;

/** A counter that only rises, for each process of a tree. */
type Counters = Map<number, { parent: number; value: number }>;

/** Turns successive readings of one counter into the whole tree's rate. */
class Rate {
  private last?: { at: number; counters: Counters };

  /** Per second since the reading before, or undefined for the first. */
  next(at: number, counters: Counters, countsReaped: boolean): number | undefined {
    const { last } = this;
    this.last = { at, counters };
    if (!last || at <= last.at) return undefined;
    let growth = 0;
    for (const { value } of counters.values()) growth += value;
    for (const [pid, { parent, value }] of last.counters) {
      // What an exited child had used has moved into its parent's counter, and is not new.
      if (counters.has(pid) || (countsReaped && last.counters.has(parent))) growth -= value;
    }
    return Math.max(0, growth) / ((at - last.at) / 1000);
  }
}

/** One session's processes. A member stays one even if its parent exits, as a server started with & does. */
export class ProcessTree {
  readonly members: Set<number>;
  private readonly cpu = new Rate();
  private readonly reads = new Rate();
  private readonly writes = new Rate();
  private samples = 0;
  private memoryBytes = 0;
  private io: Pick<MetricPoint, "read_bytes_per_second" | "write_bytes_per_second"> = {};

  constructor(readonly root: number) {
    this.members = new Set([root]);
  }

  /** A rate needs two readings, so the first call gives no point. Nor does a tree whose root has gone. */
  sample(snapshot: UsageSnapshot, at: number): Omit<MetricPoint, "at"> | undefined {
    const cpuSeconds: Counters = new Map();
    for (const pid of this.members) {
      const usage = snapshot.usage(pid);
      if (usage) cpuSeconds.set(pid, { parent: usage.parent, value: usage.cpuSeconds });
      else this.members.delete(pid);
    }
    if (this.samples % MEMORY_EVERY === 0) this.sampleMemory(snapshot);
    if (this.samples % IO_EVERY === 0) this.sampleIo(snapshot, cpuSeconds, at);
    this.samples++;
    const cores = this.cpu.next(at, cpuSeconds, snapshot.countsReaped);
    if (cores === undefined || !this.members.has(this.root)) return undefined;
    return {
      cpu_percent: Math.round(cores * 1000) / 10,
      memory_bytes: this.memoryBytes,
      ...this.io,
      processes: this.members.size,
    };
  }

  private sampleMemory(snapshot: UsageSnapshot): void {
    this.memoryBytes = this.members.values().reduce((bytes, pid) => bytes + snapshot.memoryBytes(pid), 0);
  }

  private sampleIo({ io, countsReaped }: UsageSnapshot, processes: Counters, at: number): void {
    if (!io) return;
    const read: Counters = new Map();
    const written: Counters = new Map();
    for (const [pid, { parent }] of processes) {
      const counters = io(pid);
      if (!counters) continue;
      read.set(pid, { parent, value: counters.read });
      written.set(pid, { parent, value: counters.written });
    }
    this.io = {
      read_bytes_per_second: Math.round(this.reads.next(at, read, countsReaped) ?? 0),
      write_bytes_per_second: Math.round(this.writes.next(at, written, countsReaped) ?? 0),
    };
  }
}
