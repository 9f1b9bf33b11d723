import type { Situation } from "../model/assess.ts";
import type { Runtime } from "../session/runtime.ts";
import { readFenceNote } from "../store/fenced.ts";
import { isNewsworthy, notify, reportUp } from "./announce.ts";
import { viewReport } from "./views.ts";

/** How long a last report may keep the supervisor from leaving. */
const PARTING_MS = 250;

/** Tells the orchestrator and the notify command of changes, beside the loop and never in its way. */
export class Announcer {
  private readonly reported = new Map<string, string>();
  private readonly reports = new Map<string, Promise<unknown>>();
  private readonly notifying = new Set<string>();

  constructor(private readonly onDone: () => void) {}

  announce(runtime: Runtime, situation: Situation): void {
    const { store, env } = runtime;
    const { id, updated_at } = situation.record;
    const report = viewReport({ store, ...situation });
    if (this.reported.get(id) !== updated_at) {
      this.reported.set(id, updated_at);
      this.reports.set(id, reportUp(store.repo.home, env, report));
    }
    // What ends in a fenced clone has not ended until it is pushed, so its worker says when to notify.
    if (readFenceNote(store.repo) || this.notifying.has(id) || !isNewsworthy(runtime, report.workflow)) return;
    this.notifying.add(id);
    // After a failure the next tick tries again; ringing at once would spin.
    void notify(runtime, report.workflow)
      .finally(() => this.notifying.delete(id))
      .then(this.onDone, () => {});
  }

  /** A workflow stays on the supervisor's list until its end has been told. */
  isBusyWith(id: string): boolean {
    return this.notifying.has(id);
  }

  async part(): Promise<void> {
    await Promise.race([Promise.all(this.reports.values()), Bun.sleep(PARTING_MS)]);
  }
}
