import { type FSWatcher, watch } from "node:fs";

/** Sleeps until a file changes, something rings, or a timeout passes. A change made while awake is not missed. */
export class Alarm implements Disposable {
  private readonly watcher?: FSWatcher;
  private rung = false;
  private wake?: () => void;

  /** It watches the folder, since a watch on a file goes silent once the file is replaced by a rename. */
  constructor(folder: string, file: string) {
    try {
      this.watcher = watch(folder, (_, changed) => changed === file && this.ring());
      this.watcher.on("error", () => this.ring());
    } catch {
      // Out of inotify watches, say. Every sleep has a timeout, so the caller is only slower.
    }
  }

  ring(): void {
    this.rung = true;
    this.wake?.();
  }

  async sleep(timeoutMs: number): Promise<void> {
    if (!this.rung) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, timeoutMs);
      this.wake = resolve;
      await promise;
      clearTimeout(timer);
    }
    this.rung = false;
  }

  [Symbol.dispose](): void {
    this.watcher?.close();
  }
}
