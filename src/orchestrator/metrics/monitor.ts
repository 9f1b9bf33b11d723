import { POINTS_KEPT } from "../database/metrics.ts";
import type { Store } from "../database/store.ts";
import type { Feed } from "../events/feed.ts";
import type { MetricPoint, TaskMetrics } from "../shapes.ts";
import type { Sampler } from "./sampler.ts";

/** Saving each second would rewrite a page for each agent each second, all day. */
const SAMPLES_PER_SAVE = 5;

/** Samples this host's live sessions, and keeps and streams the points. */
export class Monitor implements Disposable {
  private unsaved: TaskMetrics[] = [];
  private samples = 0;

  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly sampler: Sampler,
  ) {}

  async sample(): Promise<void> {
    this.record(await this.sampler.sample(this.store.tasks.alive("local")));
    if (++this.samples % SAMPLES_PER_SAVE === 0) this.save();
  }

  /** Takes points from any host. */
  record(points: readonly TaskMetrics[]): void {
    this.unsaved.push(...points);
    this.feed.publish(points.map((data) => ({ id: this.feed.nextId(), type: "metrics", data })));
  }

  /** The session's last points, oldest first. */
  history(session: string): MetricPoint[] {
    const newest = this.unsaved
      .filter((point) => point.session === session)
      .map(({ session: _session, workflow_id: _workflow, ...point }) => point);
    return [...this.store.metrics.history(session), ...newest].slice(-POINTS_KEPT);
  }

  private save(): void {
    const points = this.unsaved;
    this.unsaved = [];
    this.store.transaction(() => this.store.metrics.append(points));
  }

  [Symbol.dispose](): void {
    this.save();
  }
}
