import { existsSync, mkdirSync } from "node:fs";
import { type Lock, tryLock } from "../../host/flock.ts";
import { watchFile } from "../../host/watch.ts";
import { isOpen } from "../model/task.ts";
import { tasksOf, type WorkflowRecord } from "../model/workflow.ts";
import { currentSignals } from "../session/intake.ts";
import type { Runtime } from "../session/runtime.ts";
import { OUTBOX_EVENTS, outboxOf, readerLockOf } from "../store/outbox.ts";

interface Watch {
  watcher: Disposable;
  /** It tells the agent's hooks that their outbox is being read. */
  lock?: Lock;
}

/** Reads each open session's outbox as soon as it grows. Anything that matters in there then wakes the supervisor. */
export class OutboxWatch implements Disposable {
  private readonly watches = new Map<string, Watch>();

  /** `onError`: the next pass reads the outbox again, and logs what goes wrong. */
  constructor(private readonly onError: () => void) {}

  private begin(runtime: Runtime, session: string): Watch {
    const outbox = outboxOf(runtime.folderOf(session));
    mkdirSync(outbox, { recursive: true });
    const drain = (): void => {
      try {
        currentSignals(runtime, session);
      } catch {
        this.onError();
      }
    };
    return { watcher: watchFile(outbox, OUTBOX_EVENTS, drain) };
  }

  /** Watches the open sessions of these workflows, and no others. */
  follow(workflows: readonly { runtime: Runtime; record: WorkflowRecord }[]): void {
    const stale = new Set(this.watches.keys());
    for (const { runtime, record } of workflows) {
      for (const { session, started_at } of tasksOf(record).filter(isOpen)) {
        const folder = runtime.folderOf(session);
        if (!existsSync(folder)) continue;
        // A launch that fails gives up its session's name, and the next one makes a new folder under it.
        const key = `${session} ${started_at}`;
        const watch = this.watches.get(key) ?? this.begin(runtime, session);
        watch.lock ??= tryLock(readerLockOf(folder));
        this.watches.set(key, watch);
        stale.delete(key);
      }
    }
    for (const key of stale) {
      const watch = this.watches.get(key);
      watch?.watcher[Symbol.dispose]();
      watch?.lock?.[Symbol.dispose]();
      this.watches.delete(key);
    }
  }

  [Symbol.dispose](): void {
    this.follow([]);
  }
}
