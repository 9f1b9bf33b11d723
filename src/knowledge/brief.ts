import type { Call } from "../operation/operation.ts";
import { textOf } from "./backend.ts";
import type { Knowledge } from "./open.ts";
import { byScore, type Hit } from "./ranking.ts";
import { type SearchRequest, search } from "./search.ts";
import { readSkill } from "./skills/skill.ts";
import { DOCUMENT_SOURCES } from "./sources.ts";
import { clip, excerpt, oneLine } from "./text/excerpt.ts";
import { queryWords } from "./text/words.ts";

const APPROACH_BYTES = 200;
const DOC_BYTES = 150;
const JOURNAL_BYTES = 120;
const JOURNALS = 2;

function skillLine(hit: Hit): string {
  const { name, approach, confidence } = readSkill(hit);
  return `- ${oneLine(name)} (id ${hit.id}, confidence ${confidence.toFixed(2)}): ${clip(oneLine(approach), APPROACH_BYTES)}`;
}

function pointerLine({ id, metadata, text }: Hit, words: readonly string[], bytes: number): string {
  const place = oneLine(`${textOf(metadata, "path") || textOf(metadata, "filename")} › ${textOf(metadata, "section")}`);
  return `- ${place} (id ${id}): ${excerpt(oneLine(text), words, bytes)}`;
}

/** A few lines on a task, for an agent to read or to hand to another. */
export async function knowledgeBrief(
  knowledge: Knowledge,
  request: Omit<SearchRequest, "sources">,
  call: Call,
): Promise<string> {
  const { hits, report } = await search(
    knowledge,
    { ...request, sources: ["skill", ...DOCUMENT_SOURCES, "journal"] },
    call,
  );
  const words = queryWords(request.text);
  const isOwn = (hit: Hit): number => Number(hit.metadata.domain === request.domain);
  const documents = hits
    .filter(({ source }) => DOCUMENT_SOURCES.includes(source))
    .sort((a, b) => isOwn(b) - isOwn(a) || byScore(a, b))
    .slice(0, request.limit);
  const journals = hits.filter(({ source }) => source === "journal").slice(0, JOURNALS);
  const parts = Object.entries({
    "Relevant Skills": hits.filter(({ source }) => source === "skill").map(skillLine),
    "Doc Pointers": documents.map((hit) => pointerLine(hit, words, DOC_BYTES)),
    "Recent Context": journals.map((hit) => pointerLine(hit, words, JOURNAL_BYTES)),
  }).flatMap(([title, lines]) => (lines.length > 0 ? `## ${title}\n${lines.join("\n")}` : []));
  if (parts.length === 0) parts.push("Nothing relevant is known.");
  if (report.notice) parts.push(report.notice);
  return ["=== KNOWLEDGE BRIEF ===", ...parts, "=== END BRIEF ==="].join("\n\n");
}
