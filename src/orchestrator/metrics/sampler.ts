import type { Task } from "../../engine/contract/shapes.ts";
import { hostUsage, type UsageSnapshot, type UsageSource } from "../../host/processes/usage.ts";
import type { TaskMetrics } from "../shapes.ts";
import { ProcessTree } from "./tree.ts";

export type Sampled = Pick<Task, "session" | "workflow_id" | "pid">;

/** Measures sessions' process trees. Call it once a second. */
export class Sampler {
  private trees = new Map<string, ProcessTree>();
  /** Processes whose tree, or lack of one, is settled. Only newcomers are read, so a crowded host costs little. */
  private placed = new Set<number>();

  constructor(
    private readonly source: UsageSource = hostUsage(),
    private readonly now: () => number = () => performance.now(),
  ) {}

  async sample(tasks: readonly Sampled[]): Promise<TaskMetrics[]> {
    this.follow(tasks);
    if (this.trees.size === 0) return [];
    const snapshot = await this.source();
    const moment = this.now();
    const at = new Date().toISOString();
    this.placeNewcomers(snapshot);
    return tasks.flatMap(({ session, workflow_id }) => {
      const point = this.trees.get(session)?.sample(snapshot, moment);
      return point ? { session, workflow_id, at, ...point } : [];
    });
  }

  private follow(tasks: readonly Sampled[]): void {
    const trees = new Map<string, ProcessTree>();
    for (const { session, pid } of tasks) {
      if (!pid) continue;
      const known = this.trees.get(session);
      // A new root may already have children, which were placed as nobody's.
      if (known?.root !== pid) this.placed.clear();
      trees.set(session, known?.root === pid ? known : new ProcessTree(pid));
    }
    this.trees = trees;
  }

  private placeNewcomers(snapshot: UsageSnapshot): void {
    const newcomers = snapshot.pids.filter((pid) => !this.placed.has(pid));
    const childrenOf = Map.groupBy(newcomers, (pid) => snapshot.usage(pid)?.parent);
    for (const { members } of this.trees.values()) {
      // A Set's iterator also visits what is added on the way, which reaches grandchildren.
      for (const member of members) {
        for (const child of childrenOf.get(member) ?? []) members.add(child);
      }
    }
    this.placed = new Set(snapshot.pids);
  }
}
