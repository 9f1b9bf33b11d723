import type { Database } from "bun:sqlite";
import { errnoOf } from "../../host/refusal.ts";
import { STALE_LIMITS, type StaleCounts } from "../backend.ts";
import { DAY_MS } from "../days.ts";
import { BUSY_TIMEOUT_MS, numberFrom } from "./database.ts";

/** Skipped while another process writes: a search is worth more than its statistics. */
export function countRetrievals(database: Database, ids: readonly number[]): void {
  database.run("PRAGMA busy_timeout = 0");
  try {
    database
      .query(
        "UPDATE entries SET retrievals = retrievals + 1, retrieved_at = ? WHERE id IN (SELECT value FROM json_each(?))",
      )
      .run(Date.now(), JSON.stringify(ids));
  } catch (error) {
    if (!errnoOf(error)?.startsWith("SQLITE_BUSY")) throw error;
  } finally {
    database.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }
}

export function countStale(database: Database): StaleCounts {
  const { unreadDays, lowValueRetrievals, dormantDays, perBucket } = STALE_LIMITS;
  const count = (condition: string, bound: number): number => {
    const sql = `SELECT count(*) FROM entries WHERE superseded_by IS NULL AND ${condition}`;
    return Math.min(perBucket, numberFrom(database, sql, bound));
  };
  return {
    never_retrieved_old: count("retrievals = 0 AND created_at < ?", Date.now() - unreadDays * DAY_MS),
    low_value: count("votes <= 0 AND retrievals >= ?", lowValueRetrievals),
    long_dormant: count("retrieved_at < ?", Date.now() - dormantDays * DAY_MS),
  };
}
