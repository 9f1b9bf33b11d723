import { Refusal } from "../../host/refusal.ts";
import {
  type Candidate,
  type Draft,
  type Entry,
  type FolderIndex,
  type KnowledgeBackend,
  type Query,
  STALE_LIMITS,
  type StaleCounts,
  type Tally,
  textOf,
  type VectorReport,
} from "../backend.ts";
import type { SearchMode, Source } from "../sources.ts";
import { type Chunk, Chunks, entryOf } from "./chunks.ts";
import { askIndexd, IndexdError } from "./connection.ts";
import { openIndexdFolder } from "./folder-index.ts";

interface Result extends Chunk {
  distance: number;
  feedback_score?: number;
}

const PROBE_TIMEOUT_MS = 3000;

function candidateOf(result: Result): Candidate {
  const { distance, feedback_score: votes = 0 } = result;
  // On this scale, ranking's factors are plain steps in indexd's distance.
  return { ...entryOf(result), distance, votes, relevance: Math.exp(-2 * distance) };
}

/** Older daemons lack some actions. One that cannot be reached is still a failure. */
async function ifSupported<Reply>(reply: Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (error instanceof IndexdError) return undefined;
    throw error;
  }
}

/** The mesh's own knowledge daemon, which embeds with its own model as it stores. */
export class IndexdBackend implements KnowledgeBackend {
  readonly name = "indexd";
  private readonly chunks: Chunks;

  constructor(private readonly socket: string) {
    this.chunks = new Chunks(socket);
  }

  async query(query: string, mode: SearchMode): Promise<Query> {
    const notice = mode === "lexical" ? "indexd searches by meaning only." : undefined;
    return {
      report: { mode: "dense", notice },
      candidates: async (source, domain, limit) => {
        const metadata_filter = domain === undefined ? undefined : [{ field: "domain", op: "eq", value: domain }];
        const request = { action: "search", query, source, limit, metadata_filter };
        const { results } = await askIndexd<{ results: Result[] }>(this.socket, request);
        return results.map(candidateOf).sort((a, b) => a.distance - b.distance);
      },
    };
  }

  async answersAtOnce(): Promise<boolean> {
    const stats = await askIndexd<{ model_loaded?: boolean }>(this.socket, { action: "stats" }, PROBE_TIMEOUT_MS);
    return stats.model_loaded === true;
  }

  /** indexd counts retrievals as it searches. */
  noteRetrieved(): void {}

  async add(draft: Draft): Promise<number> {
    const [id] = await this.chunks.store([draft]);
    if (id === undefined) {
      throw new Refusal("unavailable", "indexd accepted an entry but gave it no id. Check its log.");
    }
    return id;
  }

  revise(entry: Entry, draft: Draft): Promise<void> {
    return this.chunks.update(entry, draft);
  }

  async replace(entry: Entry, draft: Draft): Promise<number> {
    const id = await this.add(draft);
    const metadata = JSON.stringify({ ...entry.metadata, superseded_by: id });
    await askIndexd(this.socket, { action: "update", id: entry.id, metadata });
    // The mark already hides the old version from us. This also frees its place in indexd's results.
    await ifSupported(this.supersede(entry.id, id, "refined"));
    return id;
  }

  remove(ids: readonly number[]): Promise<void> {
    return this.chunks.delete(ids);
  }

  list(source: Source): Promise<Entry[]> {
    return this.chunks.list(source);
  }

  async vote(id: number, useful: boolean): Promise<number> {
    const reply = await askIndexd<{ feedback_score: number }>(this.socket, {
      action: "feedback",
      id,
      useful,
    });
    return reply.feedback_score;
  }

  async supersede(old_id: number, new_id: number, reason: string): Promise<void> {
    await askIndexd(this.socket, { action: "supersede", old_id, new_id, reason });
  }

  openFolder(folder: string): Promise<FolderIndex> {
    return openIndexdFolder(this.chunks, folder);
  }

  async embedPending(): Promise<VectorReport> {
    return { pending: 0 };
  }

  pendingVectors(): number {
    return 0;
  }

  async tally(): Promise<Tally[]> {
    const current = (await this.chunks.list()).filter(({ metadata }) => typeof metadata.superseded_by !== "number");
    return current.map(({ source, metadata }) => ({ source, domain: textOf(metadata, "domain"), count: 1 }));
  }

  async stale(): Promise<StaleCounts | undefined> {
    const request = { action: "stale", per_bucket_limit: STALE_LIMITS.perBucket };
    const buckets = await ifSupported(askIndexd<Record<keyof StaleCounts, unknown[]>>(this.socket, request));
    if (!buckets) return undefined;
    return {
      never_retrieved_old: buckets.never_retrieved_old.length,
      low_value: buckets.low_value.length,
      long_dormant: buckets.long_dormant.length,
    };
  }
}
