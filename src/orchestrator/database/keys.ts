import type { Database } from "bun:sqlite";

export interface KeyUse {
  /** A hash of the request that first used the key. */
  fingerprint: string;
  /** What that request was allotted: a workflow's id, or the number of an iteration. */
  claim: string;
}

export class KeyTable {
  constructor(private readonly database: Database) {}

  get(key: string): KeyUse | undefined {
    const uses = this.database.query<KeyUse, [string]>("SELECT fingerprint, claim FROM idempotency_keys WHERE key = ?");
    return uses.get(key) ?? undefined;
  }

  put(key: string, { fingerprint, claim }: KeyUse): void {
    this.database.query("INSERT INTO idempotency_keys VALUES (?, ?, ?)").run(key, fingerprint, claim);
  }

  delete(key: string): void {
    this.database.query("DELETE FROM idempotency_keys WHERE key = ?").run(key);
  }
}
