import { type FSWatcher, watch } from "node:fs";

/** It watches the folder, since a watch on a file goes silent once the file is replaced by a rename. */
export function watchFile(folder: string, file: string, onChange: () => void): Disposable {
  let watcher: FSWatcher | undefined;
  try {
    watcher = watch(folder, (_, changed) => changed === file && onChange());
    watcher.on("error", onChange);
  } catch {
    // Out of inotify watches, say. Whoever waits also has a timeout, and so is only slower.
  }
  return { [Symbol.dispose]: () => watcher?.close() };
}

/** Sleeps until a file changes, something rings, or a timeout passes. A change made while awake is not missed. */
export class Alarm implements Disposable {
  private readonly watchers: Disposable[] = [];
  private rung = false;
  private wake?: () => void;

  constructor(folder: string, file: string) {
    this.alsoWatch(folder, file);
  }

  alsoWatch(folder: string, file: string): void {
    this.watchers.push(watchFile(folder, file, () => this.ring()));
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
    for (const watcher of this.watchers) watcher[Symbol.dispose]();
  }
}
