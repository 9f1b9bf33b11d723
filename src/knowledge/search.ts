import type { Call } from "../operation/operation.ts";
import type { Query, SearchReport } from "./backend.ts";
import type { Scope } from "./domain.ts";
import type { Knowledge } from "./open.ts";
import { byScore, type Hit, pathOf, rank, spreadOverFiles } from "./ranking.ts";
import type { Settings } from "./settings.ts";
import type { SearchMode, Source } from "./sources.ts";

export interface SearchRequest extends Scope {
  text: string;
  sources: readonly Source[];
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
/** These give orders, and only to the agents of their own project. */
const INSTRUCTION_FILE = /(^|\/)((CLAUDE|AGENTS|GEMINI)(\.\w+)?|copilot-instructions|[^/]+\.instructions)\.md$/;

async function bestOf(
  query: Query,
  source: Source,
  {
    domain,
    limit,
    isWanted = () => true,
  }: Pick<SearchRequest, "domain" | "limit"> & { isWanted?: (hit: Hit) => boolean },
  settings: Settings,
): Promise<Hit[]> {
  const depth = Math.min(DEEPEST, limit + SPARE_CANDIDATES);
  const candidates = await query.candidates(source, domain, depth);
  const hits = rank(candidates, settings).filter(isWanted);
  const files = new Set(hits.map((hit) => pathOf(hit) || hit.id));
  const isCrowdedOut = files.size < limit && candidates.length >= depth && depth < DEEPEST;
  const all = isCrowdedOut ? rank(await query.candidates(source, domain, DEEPEST), settings).filter(isWanted) : hits;
  return spreadOverFiles(all).slice(0, limit);
}

async function groupOf(query: Query, source: Source, request: SearchRequest, settings: Settings): Promise<Hit[]> {
  const { domain, outer, limit } = request;
  const own = await bestOf(query, source, request, settings);
  if (source === "skill" && outer !== undefined) {
    const shared = await bestOf(query, source, { domain: outer, limit }, settings);
    return [...own, ...shared].sort(byScore).slice(0, limit);
  }
  if (own.length === limit || domain === undefined || DOMAIN_BOUND.includes(source)) return own;
  const isWanted = (hit: Hit): boolean => !own.some(({ id }) => id === hit.id) && !INSTRUCTION_FILE.test(pathOf(hit));
  const others = await bestOf(query, source, { domain: undefined, limit, isWanted }, settings);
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
