import type { Call } from "../operation/operation.ts";
import type { Query, SearchReport } from "./backend.ts";
import type { Knowledge } from "./open.ts";
import { type Hit, rank } from "./ranking.ts";
import type { Settings } from "./settings.ts";
import type { SearchMode, Source } from "./sources.ts";

export interface SearchRequest {
  text: string;
  sources: readonly Source[];
  /** Undefined searches every domain. */
  domain: string | undefined;
  /** For each source. */
  limit: number;
  mode?: SearchMode;
}

export interface Found {
  report: SearchReport;
  /** Source by source, and within each, the domain's own hits before those of other domains. */
  hits: Hit[];
}

// More candidates than results, so that a vote can lift an entry from below the cut.
const SPARE_CANDIDATES = 24;
/** The most that indexd returns. */
const DEEPEST = 200;
const LONGEST_QUERY = 8000;
/** Another project's documents may help; its habits and observations mislead. */
const DOMAIN_BOUND: readonly Source[] = ["skill", "observation"];

async function bestOf(
  query: Query,
  source: Source,
  { domain, limit }: Pick<SearchRequest, "domain" | "limit">,
  settings: Settings,
): Promise<Hit[]> {
  const depth = Math.min(DEEPEST, limit + SPARE_CANDIDATES);
  const candidates = await query.candidates(source, domain, depth);
  const hits = rank(candidates, settings);
  const isCrowdedOut = hits.length < limit && candidates.length >= depth && depth < DEEPEST;
  if (!isCrowdedOut) return hits.slice(0, limit);
  return rank(await query.candidates(source, domain, DEEPEST), settings).slice(0, limit);
}

async function groupOf(query: Query, source: Source, request: SearchRequest, settings: Settings): Promise<Hit[]> {
  const { domain, limit } = request;
  const own = await bestOf(query, source, request, settings);
  if (own.length === limit || domain === undefined || DOMAIN_BOUND.includes(source)) return own;
  const anywhere = await bestOf(query, source, { domain: undefined, limit }, settings);
  const others = anywhere.filter((hit) => !own.some(({ id }) => id === hit.id));
  return [...own, ...others].slice(0, limit);
}

export async function search({ backend, settings }: Knowledge, request: SearchRequest, call: Call): Promise<Found> {
  const text = request.text.slice(0, LONGEST_QUERY).toWellFormed();
  const query = await backend.query(text, request.mode ?? "fused", call);
  const hits: Hit[] = [];
  for (const source of text.trim() ? request.sources : []) {
    hits.push(...(await groupOf(query, source, request, settings)));
  }
  backend.noteRetrieved(hits.map(({ id }) => id));
  return { report: query.report, hits };
}
