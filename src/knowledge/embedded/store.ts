import type { Database } from "bun:sqlite";
import { join } from "node:path";
import { Refusal } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import type {
  Draft,
  Entry,
  FolderIndex,
  KnowledgeBackend,
  Query,
  StaleCounts,
  Tally,
  VectorReport,
} from "../backend.ts";
import type { EmbedderSource } from "../model/embedder.ts";
import type { Settings } from "../settings.ts";
import type { SearchMode, Source } from "../sources.ts";
import { numberFrom, openDatabase, write } from "./database.ts";
import { EmbeddingQueue } from "./embedding-queue.ts";
import { Entries, type StoredEntry } from "./entries.ts";
import { EmbeddedFolderIndex } from "./folder-index.ts";
import { type Evidence, FusedQuery } from "./fusion.ts";
import { WordIndex } from "./lexical.ts";
import { EmbeddedTaskIndex } from "./task-index.ts";
import { countRetrievals, countStale } from "./usage.ts";
import { Vectors } from "./vectors.ts";

/** One SQLite file that any number of processes share, with no daemon. */
export class EmbeddedStore implements KnowledgeBackend {
  readonly name = "embedded";
  readonly tasks: EmbeddedTaskIndex;
  private readonly database: Database;
  private readonly entries: Entries;
  private readonly words: WordIndex;
  private readonly vectors: Vectors;
  private readonly queue: EmbeddingQueue;

  constructor(
    settings: Settings,
    private readonly embedder: EmbedderSource,
  ) {
    this.database = openDatabase(settings);
    this.entries = new Entries(this.database);
    this.words = new WordIndex(this.database);
    this.vectors = new Vectors(this.database);
    this.queue = new EmbeddingQueue(this.vectors, join(settings.dataFolder, "embedding.lock"));
    const { database, entries, words, vectors } = this;
    this.tasks = new EmbeddedTaskIndex({ database, entries, words, vectors, embedder });
  }

  async query(text: string, mode: SearchMode, call: Call): Promise<Query> {
    const meaning = await this.meaningOf(text, mode, call);
    const matches = meaning.report.mode === "dense" ? [] : this.words.match(text);
    return new FusedQuery(this.entries, this.vectors, { ...meaning, matches });
  }

  async answersAtOnce(): Promise<boolean> {
    return true;
  }

  noteRetrieved(ids: readonly number[]): void {
    if (ids.length > 0) countRetrievals(this.database, ids);
  }

  async add(draft: Draft): Promise<number> {
    return write(this.database, () => this.entries.idOf(draft) ?? this.entries.insert(draft));
  }

  async revise({ id }: Entry, draft: Draft): Promise<void> {
    write(this.database, () => this.entries.update(this.existing(id), draft));
  }

  async replace(entry: Entry, draft: Draft): Promise<number> {
    return write(this.database, () => {
      const id = this.entries.insert(draft);
      this.entries.supersede(entry.id, id, "");
      return id;
    });
  }

  async remove(ids: readonly number[]): Promise<void> {
    write(this.database, () => {
      for (const id of ids) this.entries.delete(id);
    });
  }

  async list(source: Source): Promise<Entry[]> {
    return this.entries.ofSource(source);
  }

  async vote(id: number, useful: boolean): Promise<number> {
    return write(this.database, () => {
      const votes = this.existing(id).votes + (useful ? 1 : -1);
      this.database.query("UPDATE entries SET votes = ? WHERE id = ?").run(votes, id);
      return votes;
    });
  }

  async supersede(oldId: number, newId: number, reason: string): Promise<void> {
    write(this.database, () => {
      this.existing(oldId);
      const successor = this.existing(newId).metadata.superseded_by;
      if (successor !== undefined) {
        const problem = `Entry ${newId} is itself superseded, by ${successor}, so neither would be found.`;
        throw new Refusal("conflict", `${problem} Nothing was changed. Give a current entry as new_id.`);
      }
      this.entries.supersede(oldId, newId, reason);
    });
  }

  async openFolder(folder: string): Promise<FolderIndex> {
    return new EmbeddedFolderIndex(this.database, this.entries, folder);
  }

  async embedPending(call: Call): Promise<VectorReport> {
    if (this.isEmpty()) return { pending: 0 };
    const embedder = await this.embedder(call);
    if ("unavailable" in embedder) return { pending: this.vectors.pending(), notice: lexicalNotice(embedder) };
    this.vectors.adopt(embedder.id);
    await this.queue.drain(embedder, call);
    return { pending: this.vectors.pending() };
  }

  pendingVectors(): number {
    return this.vectors.pending();
  }

  async tally(): Promise<Tally[]> {
    const sql = "SELECT source, domain, count(*) AS count FROM entries WHERE superseded_by IS NULL GROUP BY 1, 2";
    return this.database.query<Tally, []>(sql).all();
  }

  async stale(): Promise<StaleCounts> {
    return countStale(this.database);
  }

  private async meaningOf(text: string, mode: SearchMode, call: Call): Promise<Omit<Evidence, "matches">> {
    if (mode === "lexical") return { report: { mode } };
    if (this.isEmpty()) {
      const notice = "Nothing is indexed yet. Run index_workspace, or: cosmix-mcp index <path>";
      return { report: { mode: "lexical", notice } };
    }
    const embedder = await this.embedder(call, "urgent");
    if ("unavailable" in embedder) return { report: { mode: "lexical", notice: lexicalNotice(embedder) } };
    this.vectors.adopt(embedder.id);
    await this.queue.catchUp(embedder);
    const vector = await embedder.embedQuery(text);
    this.vectors.refresh();
    return { vector, report: { mode, model: embedder.name, notice: pendingNotice(this.vectors.pending()) } };
  }

  private isEmpty(): boolean {
    return numberFrom(this.database, "SELECT EXISTS (SELECT 1 FROM entries)") === 0;
  }

  private existing(id: number): StoredEntry {
    const [entry] = this.entries.withIds([id]);
    if (entry) return entry;
    throw new Refusal(
      "not_found",
      `Entry ${id} was not found. Nothing was changed. Take ids from a fresh context_search.`,
    );
  }
}

function lexicalNotice({ unavailable }: { unavailable: string }): string {
  return `Search is lexical: it matches words, not meaning. ${unavailable}`;
}

function pendingNotice(count: number): string | undefined {
  if (count === 0) return undefined;
  return `${count} entries have no vector yet and are found by their words alone. To wait for them: cosmix-mcp index <path> --wait`;
}
