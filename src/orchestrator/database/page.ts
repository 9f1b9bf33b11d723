import type { Database } from "bun:sqlite";
import { Refusal } from "../../host/refusal.ts";

export const DEFAULT_PAGE_SIZE = 100;

export interface Page {
  limit?: number;
  /** From `cursorOf`, for the last item of the page before. */
  cursor?: string;
}

export interface Listing {
  table: string;
  /** The time and key columns. An index on them makes a page cost the same wherever it lies. */
  order: readonly [string, string];
  /** Columns that must equal a value. One that is undefined does not filter. */
  filters?: Record<string, string | undefined>;
}

/** A position, not a row: it stays valid when the row is deleted, and when newer ones arrive. */
export function cursorOf(time: string, key: string): string {
  return Buffer.from(`${time} ${key}`).toString("base64url");
}

function positionOf(cursor: string): string[] {
  const position = Buffer.from(cursor, "base64url").toString().split(" ");
  if (position.length === 2) return position;
  throw new Refusal("invalid", "cursor must come from the Link header of an earlier page.");
}

export function parseRecord<T>(row: { record: string }): T {
  return JSON.parse(row.record) as T;
}

/** One page of a table's records, newest first. */
export function readPage<T>(database: Database, { table, order, filters = {} }: Listing, page: Page): T[] {
  const [time, key] = order;
  const conditions = ["true"];
  const values: string[] = [];
  for (const [column, value] of Object.entries(filters)) {
    if (value === undefined) continue;
    conditions.push(`${column} = ?`);
    values.push(value);
  }
  if (page.cursor) {
    conditions.push(`(${time}, ${key}) < (?, ?)`);
    values.push(...positionOf(page.cursor));
  }
  return database
    .query<{ record: string }, (string | number)[]>(
      `SELECT record FROM ${table} WHERE ${conditions.join(" AND ")} ORDER BY ${time} DESC, ${key} DESC LIMIT ?`,
    )
    .all(...values, page.limit ?? DEFAULT_PAGE_SIZE)
    .map(parseRecord<T>);
}
