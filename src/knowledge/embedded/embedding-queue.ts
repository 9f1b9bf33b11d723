import { acquireLock, tryLock } from "../../host/flock.ts";
import type { Call } from "../../operation/operation.ts";
import type { Embedder } from "../model/embedder.ts";
import type { Vectors } from "./vectors.ts";

const BATCH = 16;
/** A search first embeds this many waiting entries, about a second's work, and leaves the rest for later. */
const CATCH_UP = 48;

/** Works through the entries that have no vector. What is saved stays, so a killed run is simply continued. */
export class EmbeddingQueue {
  constructor(
    private readonly vectors: Vectors,
    private readonly lockPath: string,
  ) {}

  /** One process drains at a time. The others wait, and take over if it dies. */
  async drain(embedder: Embedder, call: Call): Promise<void> {
    const total = this.vectors.pending();
    const report = (): void => call.progress("Embedding", Math.max(0, total - this.vectors.pending()), total);
    const whileWaiting = setInterval(report, 1000);
    using _lock = await acquireLock(this.lockPath, call.signal).finally(() => clearInterval(whileWaiting));
    while (await this.embedNext(embedder, BATCH)) {
      report();
      call.signal.throwIfAborted();
    }
  }

  /** Finishes a short queue, with or without whoever is draining it. A long one is left to them. */
  async catchUp(embedder: Embedder): Promise<void> {
    const pending = this.vectors.pending();
    if (pending === 0) return;
    using lock = tryLock(this.lockPath);
    if (lock || pending <= CATCH_UP) await this.embedNext(embedder, CATCH_UP);
  }

  private async embedNext(embedder: Embedder, count: number): Promise<boolean> {
    // Another process has changed the model, and the queue is now its own.
    if (!this.vectors.belongTo(embedder.id)) return false;
    const embedded = [];
    for (const passage of this.vectors.nextPending(count)) {
      embedded.push({ ...passage, vector: await embedder.embedPassage(passage.heading, passage.text) });
    }
    if (embedded.length > 0) this.vectors.save(embedder.id, embedded);
    return embedded.length > 0;
  }
}
