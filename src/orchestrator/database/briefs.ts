import type { Database } from "bun:sqlite";
import type { StoredBrief } from "../shapes.ts";
import { type Page, parseRecord, readPage } from "./page.ts";

export class BriefTable {
  constructor(private readonly database: Database) {}

  get(id: string): StoredBrief | undefined {
    const row = this.database.query<{ record: string }, [string]>("SELECT record FROM briefs WHERE id = ?").get(id);
    return row ? parseRecord(row) : undefined;
  }

  list(page: Page): StoredBrief[] {
    return readPage(this.database, { table: "briefs", order: ["created_at", "id"] }, page);
  }

  put(brief: StoredBrief): void {
    this.database
      .query("INSERT OR REPLACE INTO briefs VALUES (?, ?, ?)")
      .run(brief.id, brief.created_at, JSON.stringify(brief));
  }

  delete(id: string): void {
    this.database.query("DELETE FROM briefs WHERE id = ?").run(id);
  }
}
