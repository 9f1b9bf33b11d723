import type { KV, KvEntry } from "@nats-io/kv";
import type { Log } from "../log.ts";
import { repeat } from "../repeat.ts";
import type { Connection } from "./connection.ts";

const CHECK_MS = 5000;

/** Reads every change to a bucket, in order, across as many watches as that takes. */
export class Follower {
  private revision = 0;

  constructor(
    private readonly connection: Connection,
    private readonly bucket: KV,
    private readonly log: Log,
  ) {}

  /** Goes on from the last change that was read. Returns when the watch can no longer be trusted. */
  async follow(take: (change: KvEntry) => void): Promise<void> {
    const changes = await this.bucket.watch({ resumeFromRevision: this.revision + 1 });
    this.connection.onReconnect = () => changes.stop();
    // In a cluster, a watch can go silent with a server to which we were not even connected.
    let due = 0;
    using _check = repeat("fleet_check", CHECK_MS, this.log, async () => {
      if (this.revision < due) changes.stop();
      due = (await this.bucket.status()).streamInfo.state.last_seq;
    });
    for await (const change of changes) {
      this.revision = change.revision;
      if (change.operation === "PUT") take(change);
    }
  }
}
