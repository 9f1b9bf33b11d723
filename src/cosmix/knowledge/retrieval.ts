import type { Static } from "typebox";
import { textOf } from "../../knowledge/backend.ts";
import { knowledgeBrief } from "../../knowledge/brief.ts";
import { digestOf } from "../../knowledge/digest.ts";
import { indexWorkspace } from "../../knowledge/indexing/workspace.ts";
import type { Hit } from "../../knowledge/ranking.ts";
import { search } from "../../knowledge/search.ts";
import { readSkill } from "../../knowledge/skills/skill.ts";
import { ALL_SOURCES, SOURCES } from "../../knowledge/sources.ts";
import { clip, excerpt } from "../../knowledge/text/excerpt.ts";
import { queryWords } from "../../knowledge/text/words.ts";
import type { Call } from "../../operation/operation.ts";
import {
  DEFAULT_LIMIT,
  type DigestOutput,
  type IndexInput,
  type IndexOutput,
  type SearchInput,
  type SearchOutput,
  type SectionHit,
  type SkillHit,
} from "./schemas.ts";
import type { KnowledgeSession } from "./session.ts";

const SNIPPET_BYTES = 500;
const ECHO_BYTES = 2000;

function placeOf({ id, distance, score }: Hit): { id: number; distance: number; score: number } {
  return { id, distance: Number(distance.toFixed(4)), score: Number(score.toFixed(4)) };
}

function skillHitOf(hit: Hit): Static<typeof SkillHit> {
  const { name, trigger, approach, failure_modes, confidence, graduated } = readSkill(hit);
  return { ...placeOf(hit), name, trigger, approach, failure_modes, confidence, graduated };
}

/** Code and observations, which other programs put in indexd, name the same things by other keys. */
function sectionHitOf(hit: Hit, words: readonly string[]): Static<typeof SectionHit> {
  const first = (...keys: string[]): string => keys.map((key) => textOf(hit.metadata, key)).find(Boolean) ?? "";
  return {
    ...placeOf(hit),
    filename: first("filename", "file"),
    path: first("path", "file"),
    line: Number.isInteger(hit.metadata.line) ? Number(hit.metadata.line) : undefined,
    section: first("section", "kind", "tool"),
    domain: first("domain"),
    date: first("date", "observed_at"),
    snippet: excerpt(hit.text, words, SNIPPET_BYTES),
  };
}

export async function contextSearch(
  session: KnowledgeSession,
  input: Static<typeof SearchInput>,
  call: Call,
): Promise<Static<typeof SearchOutput>> {
  const { query: text, limit = DEFAULT_LIMIT, mode } = input;
  const scope = session.scopeFor(input.domain);
  const { hits, report } = await search(session.knowledge, { text, sources: ALL_SOURCES, ...scope, limit, mode }, call);
  const query = clip(text, ECHO_BYTES);
  const words = queryWords(query);
  const groups = ALL_SOURCES.map((source) => {
    const own = hits.filter((hit) => hit.source === source);
    const shown = own.map((hit) => (source === "skill" ? skillHitOf(hit) : sectionHitOf(hit, words)));
    return [SOURCES[source].group, source === "mix-script" && own.length === 0 ? undefined : shown];
  });
  return {
    domain: scope.domain ?? "all",
    query,
    backend: session.knowledge.backend.name,
    ...report,
    ...Object.fromEntries(groups),
  };
}

export async function index(
  session: KnowledgeSession,
  input: Static<typeof IndexInput>,
  call: Call,
): Promise<Static<typeof IndexOutput>> {
  const { backend } = session.knowledge;
  const { errors, skipped, ...report } = await indexWorkspace(
    session.knowledge,
    { ...input, path: input.path || session.cwd },
    call,
  );
  const { notice } = input.wait ? await backend.embedPending(call) : {};
  return {
    indexed: true,
    ...report,
    backend: backend.name,
    vectors_pending: backend.pendingVectors(),
    errors: errors.length > 0 ? errors : undefined,
    skipped: skipped.length > 0 ? skipped : undefined,
    notice,
  };
}

export function brief(
  session: KnowledgeSession,
  input: { task: string; domain?: string; limit?: number },
  call: Call,
): Promise<string> {
  const { task: text, domain, limit = DEFAULT_LIMIT } = input;
  return knowledgeBrief(session.knowledge, { text, ...session.scopeFor(domain), limit }, call);
}

export async function digest(
  session: KnowledgeSession,
  domain: string | undefined,
): Promise<Static<typeof DigestOutput>> {
  const { backend } = session.knowledge;
  const counts = await digestOf(session.knowledge, session.scopeFor(domain).domain);
  return { ...counts, backend: backend.name, vectors_pending: backend.pendingVectors() };
}
