import type { Candidate, Query, SearchReport } from "../backend.ts";
import type { Source } from "../sources.ts";
import type { Entries } from "./entries.ts";
import type { WordMatch } from "./lexical.ts";
import type { Vectors } from "./vectors.ts";

const WORD_WEIGHT = 0.4;
/** Below this cosine, and with no word in common, an entry is unrelated and not merely far. */
const UNRELATED = 0.15;
const SHORTLIST = 256;
/** BM25 reaches this multiple of full coverage only in the limit (k1 + 1). */
const BM25_CEILING = 2.2;

export interface Evidence {
  report: SearchReport;
  matches: readonly WordMatch[];
  vector?: Float32Array;
}

/**
 * Both scores are on scales of their own that no other result affects, so a weighted sum keeps what rank
 * fusion throws away: how much better the best entry is, and whether any is good at all.
 */
export class FusedQuery implements Query {
  readonly report: SearchReport;

  constructor(
    private readonly entries: Entries,
    private readonly vectors: Vectors,
    private readonly evidence: Evidence,
  ) {
    this.report = evidence.report;
  }

  async candidates(source: Source, domain: string | undefined, depth: number): Promise<Candidate[]> {
    const ranked = [...this.relevances(source, domain, depth)].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
    const best = new Map(ranked.slice(0, depth));
    const candidates = this.entries.withIds([...best.keys()]).map((entry) => {
      const relevance = best.get(entry.id) ?? 0;
      // The distance between unit vectors whose cosine is this relevance, as indexd would report it.
      return { ...entry, relevance, distance: Math.sqrt(Math.max(0, 2 - 2 * relevance)) };
    });
    return candidates.sort((a, b) => b.relevance - a.relevance);
  }

  private relevances(source: Source, domain: string | undefined, depth: number): Map<number, number> {
    const { matches, vector } = this.evidence;
    const inScope = matches.filter(
      (match) => match.source === source && (domain === undefined || match.domain === domain),
    );
    const coverages = new Map(inScope.map(({ id, coverage }) => [id, coverage]));
    const byWords = [...coverages].slice(0, 2 * depth);
    if (!vector) return new Map(byWords.map(([id, coverage]) => [id, coverage / BM25_CEILING]));

    const byMeaning = this.vectors.near(vector, source, domain, SHORTLIST + depth);
    const ids = [...new Set([...byWords.map(([id]) => id), ...byMeaning])];
    const cosines = this.vectors.cosines(vector, ids);
    const weight = this.report.mode === "dense" ? 0 : WORD_WEIGHT;
    const relevances = new Map<number, number>();
    for (const id of ids) {
      const coverage = coverages.get(id) ?? 0;
      // Until an entry has its vector, its words stand in for its meaning.
      const cosine = cosines.get(id) ?? coverage / BM25_CEILING;
      if (coverage === 0 && cosine < UNRELATED) continue;
      relevances.set(id, Math.min(1, weight * coverage + (1 - weight) * Math.max(0, cosine)));
    }
    return relevances;
  }
}
