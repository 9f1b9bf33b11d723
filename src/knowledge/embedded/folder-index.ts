import type { Database } from "bun:sqlite";
import type { Changes, FileUpdate, FolderIndex, IndexedFile } from "../backend.ts";
import { reconcile } from "../indexing/reconcile.ts";
import { write } from "./database.ts";
import type { Entries } from "./entries.ts";

/** Each batch of files is one transaction, so a killed run leaves every file whole, new or old. */
export class EmbeddedFolderIndex implements FolderIndex {
  readonly files: Map<string, IndexedFile>;

  constructor(
    private readonly database: Database,
    private readonly entries: Entries,
    folder: string,
  ) {
    // "0" follows "/" in byte order, so this range is exactly the paths under the folder.
    const rows = database
      .query<IndexedFile & { path: string }, [string]>(
        "SELECT * FROM files WHERE path > ?1 || '/' AND path < ?1 || '0'",
      )
      .all(folder.replace(/\/$/, ""));
    this.files = new Map(rows.map((row) => [row.path, row]));
  }

  async write(updates: readonly FileUpdate[]): Promise<Changes> {
    const changes = { added: 0, removed: 0 };
    write(this.database, () => {
      for (const update of updates) this.writeFile(update, changes);
    });
    return changes;
  }

  async drop(paths: readonly string[]): Promise<number> {
    return write(this.database, () => {
      const entries = paths.flatMap((path) => this.entries.atPath(path));
      for (const { id } of entries) this.entries.delete(id);
      for (const path of paths) this.forget(path);
      return entries.length;
    });
  }

  private writeFile(update: FileUpdate, changes: Changes): void {
    const { path, movedFrom, drafts, domain, stamp = null, hash = null } = update;
    if (!drafts) {
      this.database.query("UPDATE files SET stamp = ? WHERE path = ? AND hash = ?").run(stamp, path, hash);
      return;
    }
    const stored = [path, movedFrom].flatMap((each) => (each ? this.entries.atPath(each) : []));
    const { kept, added, removed } = reconcile(stored, drafts);
    for (const { id } of removed) this.entries.delete(id);
    for (const { entry, draft } of kept) this.entries.update(entry, draft);
    for (const draft of added) this.entries.insert(draft);
    if (movedFrom) this.forget(movedFrom);
    this.database.query("REPLACE INTO files VALUES (?, ?, ?, ?, ?)").run(path, domain, drafts.length, stamp, hash);
    changes.added += added.length;
    changes.removed += removed.length;
  }

  private forget(path: string): void {
    this.database.query("DELETE FROM files WHERE path = ?").run(path);
  }
}
