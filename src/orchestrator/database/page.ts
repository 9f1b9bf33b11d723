import type { Database } from "bun:sqlite";
import { Refusal } from "../../host/refusal.ts";

export const DEFAULT_PAGE_SIZE = 100;
const MOST_WORDS = 20;
const LONGEST_WORD = 200;

export interface Page {
  limit?: number;
  /** From `cursorOf`, for the last item of the page before. */
  cursor?: string;
  /** In place of `cursor`, for the first item of the page after. */
  before?: string;
}

export interface Listing {
  table: string;
  /** The time and key columns. An index on them makes a page cost the same wherever it lies. */
  order: readonly [string, string];
  /** Columns that must equal a value. One that is undefined does not filter. */
  filters?: Record<string, string | undefined>;
  /** Words that must all be somewhere in a text. */
  search?: { text: string; words?: string };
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

/** A pattern for GLOB, since LIKE folds the case of ASCII letters only. */
function anywhereInAnyCase(word: string): string {
  const choices = [...word].map((letter) => {
    const cases = [letter.toLowerCase(), letter.toUpperCase()].filter((each) => [...each].length === 1);
    return /[\p{L}*?[]/u.test(letter) ? `[${letter}${cases.join("")}]` : letter;
  });
  return `*${choices.join("")}*`;
}

/** One page of a table's records, newest first. */
export function readPage<T>(database: Database, { table, order, filters = {}, search }: Listing, page: Page): T[] {
  const [time, key] = order;
  const conditions = ["true"];
  const values: string[] = [];
  for (const [column, value] of Object.entries(filters)) {
    if (value === undefined) continue;
    conditions.push(`${column} = ?`);
    values.push(value);
  }
  for (const word of search?.words?.match(/\S+/g)?.slice(0, MOST_WORDS) ?? []) {
    conditions.push(`${search?.text} GLOB ?`);
    values.push(anywhereInAnyCase(word.slice(0, LONGEST_WORD)));
  }
  const [comparison, direction] = page.before ? [">", "ASC"] : ["<", "DESC"];
  const position = page.before || page.cursor;
  if (position) {
    conditions.push(`(${time}, ${key}) ${comparison} (?, ?)`);
    values.push(...positionOf(position));
  }
  const records = database
    .query<{ record: string }, (string | number)[]>(
      `SELECT record FROM ${table} WHERE ${conditions.join(" AND ")} ORDER BY ${time} ${direction}, ${key} ${direction} LIMIT ?`,
    )
    .all(...values, page.limit ?? DEFAULT_PAGE_SIZE)
    .map(parseRecord<T>);
  return page.before ? records.reverse() : records;
}
