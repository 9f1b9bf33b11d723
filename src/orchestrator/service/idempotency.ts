import { Refusal } from "../../host/refusal.ts";
import type { KeyTable } from "../database/keys.ts";
import { OneAtATime } from "../one-at-a-time.ts";

export interface Repeatable<T> {
  key: string | undefined;
  /** All that makes it this request and not another. */
  request: unknown;
  /** Picks what the request will create. It runs once for a key. */
  claim(): string | Promise<string>;
  /** Must be safe to run again with the same claim. */
  perform(claim: string): Promise<T>;
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)));
}

/**
 * Honours Idempotency-Key. A key's claim is on disk before the engine is called, and the engine ignores a
 * claim that it has already met, so a retry creates nothing twice wherever a crash fell.
 */
export class Idempotency {
  private readonly queue = new OneAtATime();

  constructor(private readonly keys: KeyTable) {}

  async once<T>({ key, request, claim, perform }: Repeatable<T>): Promise<T> {
    if (key === undefined) return perform(await claim());
    const fingerprint = Bun.SHA256.hash(JSON.stringify(request, sortKeys), "hex");
    return this.queue.run(key, async () => {
      const earlier = this.keys.get(key);
      if (earlier?.fingerprint === fingerprint) return perform(earlier.claim);
      if (earlier) {
        throw new Refusal(
          "conflict",
          "This Idempotency-Key was used for a different request. Nothing was changed. Send a new key.",
        );
      }
      const use = { fingerprint, claim: await claim() };
      this.keys.put(key, use);
      return perform(use.claim).catch((error: unknown) => {
        // A plain refusal created nothing, so the key is free for the corrected request.
        if (error instanceof Refusal && error.code !== "unavailable") this.keys.delete(key);
        throw error;
      });
    });
  }
}
