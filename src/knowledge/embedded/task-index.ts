import type { Database } from "bun:sqlite";
import type { Call } from "../../operation/operation.ts";
import { contentKey, type Nearness, type Task, type TaskIndex } from "../backend.ts";
import { CALIBRATED_MODEL_ID, type EmbedderSource } from "../model/embedder.ts";
import { write } from "./database.ts";
import type { Entries, StoredEntry } from "./entries.ts";
import type { WordIndex } from "./lexical.ts";
import { dot, type Vectors, vectorFrom } from "./vectors.ts";

interface Parts {
  database: Database;
  entries: Entries;
  words: WordIndex;
  vectors: Vectors;
  embedder: EmbedderSource;
}

interface Row {
  id: number;
  path: string;
  vector: Uint8Array | null;
}

const KEPT_TASKS = 1000;
/** Well past what a model reads of a query. */
const LONGEST_TASK = 8000;
const OTHER_MODEL = "Briefs weigh meaning only with the default model, and this store or COSMIX_MODEL has another.";

// "0" follows "/" in byte order, so this range is exactly the paths under the folder.
const SECTIONS_UNDER = `
  SELECT id, path, vector FROM entries LEFT JOIN vectors USING (id)
  WHERE path > ?1 || '/' AND path < ?1 || '0' AND superseded_by IS NULL`;

function openingOf(text: string): string {
  return text.slice(0, LONGEST_TASK).toWellFormed();
}

function keyOf(text: string): string {
  return contentKey(CALIBRATED_MODEL_ID, openingOf(text));
}

/** The cosine with the mean of the vectors. */
function cosineWithAll(query: Float32Array, vectors: readonly Float32Array[]): number {
  const sum = new Float32Array(query.length);
  for (const vector of vectors) {
    for (let index = 0; index < sum.length; index++) sum[index] = (sum[index] as number) + (vector[index] as number);
  }
  return dot(query, sum) / (Math.sqrt(dot(sum, sum)) || 1);
}

export class EmbeddedTaskIndex implements TaskIndex {
  constructor(private readonly parts: Parts) {}

  /** Never changes the store's model, which would discard the vectors of whoever chose it. */
  async prepare(texts: readonly string[], call: Call): Promise<string | undefined> {
    const { database, vectors, embedder: load } = this.parts;
    if ((vectors.model() ?? CALIBRATED_MODEL_ID) !== CALIBRATED_MODEL_ID) return OTHER_MODEL;
    const missing = texts.filter((text) => !this.vectorOf(text));
    if (missing.length === 0 && vectors.pending() === 0) return undefined;
    const embedder = await load(call);
    if ("unavailable" in embedder) return embedder.unavailable;
    if (embedder.id !== CALIBRATED_MODEL_ID) return OTHER_MODEL;
    for (const text of missing) {
      const vector = await embedder.embedQuery(openingOf(text));
      write(database, () => {
        const saved = database.query("REPLACE INTO task_vectors (key, vector) VALUES (?, ?)").run(keyOf(text), vector);
        database.query("DELETE FROM task_vectors WHERE serial <= ?").run(Number(saved.lastInsertRowid) - KEPT_TASKS);
      });
    }
    return undefined;
  }

  nearness({ repo, text, keywords }: Task): Nearness[] {
    const { database, words, vectors } = this.parts;
    const coverages = new Map(words.match(keywords.join(" ")).map(({ id, coverage }) => [id, coverage]));
    const query = vectors.belongTo(CALIBRATED_MODEL_ID) ? this.vectorOf(text) : undefined;
    const rows = database.query<Row, [string]>(SECTIONS_UNDER).all(repo);
    return [...Map.groupBy(rows, ({ path }) => path).values()].flatMap((inFile) => {
      const embedded = inFile.flatMap(({ vector }) => (vector ? [vectorFrom(vector)] : []));
      const file = query ? cosineWithAll(query, embedded) : 0;
      return inFile.map(({ id, path, vector }) => ({
        id,
        path,
        coverage: coverages.get(id) ?? 0,
        cosines: query && vector ? { section: dot(query, vectorFrom(vector)), file } : undefined,
      }));
    });
  }

  sections(ids: readonly number[]): StoredEntry[] {
    return this.parts.entries.withIds(ids);
  }

  private vectorOf(text: string): Float32Array | undefined {
    const row = this.parts.database
      .query<{ vector: Uint8Array }, [string]>("SELECT vector FROM task_vectors WHERE key = ?")
      .get(keyOf(text));
    return row ? vectorFrom(row.vector) : undefined;
  }
}
