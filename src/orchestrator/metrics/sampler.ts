import type { Task } from "../../engine/contract/shapes.ts";
import { hostUsage, type UsageSnapshot, type UsageSource } from "../../host/processes/usage.ts";
import type { TaskMetrics } from "../shapes.ts";
import { ProcessTree } from "./tree.ts";

const SESSION_ENTRY = "COSAW_SESSION=";

export type Sampled = Pick<Task, "session" | "workflow_id" | "pid">;

/** Measures sessions' process trees. Call it once a second. */
export class Sampler {
  private trees = new Map<string, ProcessTree>();
  /** Processes whose tree, or lack of one, is settled. Only newcomers are read, so a crowded host costs little. */
  private placed = new Set<number>();

  constructor(
    private readonly home: string,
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
    for (const pid of newcomers) this.treeMarkedIn(snapshot.environment?.(pid) ?? [])?.members.add(pid);
    const childrenOf = Map.groupBy(newcomers, (pid) => snapshot.usage(pid)?.parent);
    for (const { members } of this.trees.values()) {
      // A Set's iterator also visits what is added on the way, which reaches grandchildren.
      for (const member of members) {
        for (const child of childrenOf.get(member) ?? []) members.add(child);
      }
    }
    this.placed = new Set(snapshot.pids);
  }

  /** A daemon may leave its parent before any sample sees it, but it keeps the variables that its agent had. */
  private treeMarkedIn(environment: readonly string[]): ProcessTree | undefined {
    if (!environment.includes(`COSAW_HOME=${this.home}`)) return undefined;
    const session = environment.find((entry) => entry.startsWith(SESSION_ENTRY));
    return session ? this.trees.get(session.slice(SESSION_ENTRY.length)) : undefined;
  }
}
