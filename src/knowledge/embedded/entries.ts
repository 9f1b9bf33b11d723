import type { Database } from "bun:sqlite";
import type { Draft, Entry } from "../backend.ts";
import type { Source } from "../sources.ts";
import { searchable } from "../text/words.ts";
import { numberFrom } from "./database.ts";

export interface StoredEntry extends Entry {
  votes: number;
}

interface Row extends Omit<StoredEntry, "metadata"> {
  metadata: string;
  superseded_by: number | null;
}

function entryOf({ metadata, superseded_by, ...row }: Row): StoredEntry {
  return { ...row, metadata: { ...JSON.parse(metadata), superseded_by: superseded_by ?? undefined } };
}

/** The rows that make up an entry. The caller of each change holds a transaction. */
export class Entries {
  constructor(private readonly database: Database) {}

  withIds(ids: readonly number[]): StoredEntry[] {
    return this.where("id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  atPath(path: string): StoredEntry[] {
    return this.where("path = ?", path);
  }

  ofSource(source: Source): StoredEntry[] {
    return this.where("source = ? ORDER BY id DESC", source);
  }

  idOf({ key, metadata }: Draft): number | undefined {
    const sql = "SELECT id FROM entries WHERE path = ? AND key = ?";
    return numberFrom(this.database, sql, metadata.path ?? "", key) || undefined;
  }

  insert(draft: Draft): number {
    const { key, source, heading, text, metadata } = draft;
    const inserted = this.database
      .query("INSERT INTO entries (path, key, source, domain, created_at) VALUES (?, ?, ?, ?, ?)")
      .run(metadata.path ?? "", key, source, metadata.domain, Date.now());
    const id = Number(inserted.lastInsertRowid);
    this.database.query("INSERT INTO contents VALUES (?, ?, ?, ?)").run(id, heading, text, JSON.stringify(metadata));
    this.expose(id, draft);
    return id;
  }

  update(entry: Entry, draft: Draft): void {
    const { heading, text, metadata } = draft;
    this.database
      .query("UPDATE entries SET path = ?, domain = ? WHERE id = ?")
      .run(metadata.path ?? "", metadata.domain, entry.id);
    this.database
      .query("UPDATE contents SET heading = ?, text = ?, metadata = ? WHERE id = ?")
      .run(heading, text, JSON.stringify(metadata), entry.id);
    const readsTheSame = heading === entry.heading && text === entry.text;
    if (readsTheSame || entry.metadata.superseded_by !== undefined) return;
    this.hide(entry.id);
    this.expose(entry.id, draft);
  }

  supersede(id: number, successor: number, reason: string): void {
    this.database
      .query("UPDATE entries SET superseded_by = ?, superseded_because = ? WHERE id = ?")
      .run(successor, reason, id);
    this.hide(id);
  }

  delete(id: number): void {
    this.hide(id);
    this.database.query("DELETE FROM entries WHERE id = ?").run(id);
  }

  private where(condition: string, value: string): StoredEntry[] {
    const columns = "id, key, source, heading, text, metadata, votes, superseded_by";
    const sql = `SELECT ${columns} FROM entries JOIN contents USING (id) WHERE ${condition}`;
    return this.database.query<Row, [string]>(sql).all(value).map(entryOf);
  }

  private expose(id: number, { heading, text }: Draft): void {
    this.database
      .query("INSERT INTO words (rowid, heading, text) VALUES (?, ?, ?)")
      .run(id, searchable(heading), searchable(text));
    this.database.query("INSERT INTO unembedded VALUES (?)").run(id);
  }

  private hide(id: number): void {
    for (const table of ["words", "unembedded", "vectors"]) {
      this.database.query(`DELETE FROM ${table} WHERE rowid = ?`).run(id);
    }
  }
}
