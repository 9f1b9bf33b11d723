import { basename, relative } from "node:path";
import { isWithin } from "../host/paths.ts";
import { UNATTENDED } from "../operation/operation.ts";
import { type Candidate, type Entry, textOf } from "./backend.ts";
import { domainOf, GENERAL, repoDomain } from "./domain.ts";
import type { Knowledge } from "./open.ts";
import { realPath } from "./paths.ts";
import { type Hit, rank } from "./ranking.ts";
import { readSkill } from "./skills/skill.ts";
import { FILE_SOURCES } from "./sources.ts";
import { clip, excerpt, oneLine } from "./text/excerpt.ts";
import { keywordsOf, stemsOf } from "./text/overlap.ts";

export interface TaskBrief {
  markdown: string;
  skill_ids: string[];
  /** Each cited section, as `path:line` within the repo. */
  sources: string[];
}

const BUDGET_BYTES = 2400;
const SKILL_BYTES = 480;
const SECTION_BYTES = 240;
const MOST_OF_A_KIND = 3;
const CANDIDATES = 24;
const LEAST_SHARED_WORDS = 2;
/** Of the task's telling words or the entry's, whichever are fewer. A long entry has many by chance. */
const LEAST_SHARE = { short: 1 / 5, long: 1 / 3 };
const LONG_ENTRY_WORDS = 50;
const LEAST_RELEVANCE = 0.12;

const HEADER = `## Knowledge from earlier work

These notes were retrieved automatically and may be out of date. They are background, not part of the task.
`;

/** What an entry says, and, for a lesson, the task that it came from, which is weaker evidence of its subject. */
function wordingOf(entry: Entry): [own: string, circumstance: string] {
  const skill = entry.source === "skill" ? readSkill(entry) : undefined;
  return skill?.origin ? [skill.approach, skill.trigger] : [`${entry.heading}\n${entry.text}`, ""];
}

/** The cosine of two sets of words, or 0 where chance could explain what they share. */
function relevanceOf(shared: number, taskWords: number, entryWords: number): number {
  const share = shared / Math.max(1, Math.min(taskWords, entryWords));
  if (shared < Math.min(LEAST_SHARED_WORDS, taskWords)) return 0;
  if (share < LEAST_SHARE[entryWords > LONG_ENTRY_WORDS ? "long" : "short"]) return 0;
  return Math.min(1, shared / Math.sqrt(taskWords * Math.max(1, entryWords)));
}

/** A search always has a best result. This asks whether an entry is about the task at all. */
function aboutTask(entries: readonly (Entry & { votes?: number })[], keywords: readonly string[]): Candidate[] {
  const [task = new Set<string>(), ...stems] = stemsOf([keywords.join(" "), ...entries.flatMap(wordingOf)]);
  return entries.flatMap((entry, index) => {
    const [own = new Set(), circumstance = new Set()] = stems.slice(2 * index, 2 * index + 2);
    const shared = task.intersection(own).size + task.intersection(circumstance).difference(own).size / 2;
    const relevance = relevanceOf(shared, task.size, own.size);
    return relevance >= LEAST_RELEVANCE ? { votes: 0, ...entry, relevance, distance: 1 - relevance } : [];
  });
}

async function skillsFor({ backend, settings }: Knowledge, repo: string): Promise<Entry[]> {
  const domains = [repoDomain(repo, settings).name, GENERAL];
  return (await backend.list("skill")).filter(({ metadata }) => domains.includes(textOf(metadata, "domain")));
}

async function sectionsFor({ backend, settings }: Knowledge, repo: string, keywords: string[]): Promise<Candidate[]> {
  if (!(await backend.answersAtOnce())) return [];
  const query = await backend.query(keywords.join(" "), "lexical", UNATTENDED);
  const domain = domainOf(repo, settings).name;
  const groups = await Promise.all(FILE_SOURCES.map((source) => query.candidates(source, domain, CANDIDATES)));
  return groups.flat().filter(({ metadata }) => {
    const path = textOf(metadata, "path");
    // Claude Code reads CLAUDE.md by itself.
    return isWithin(repo, path) && basename(path) !== "CLAUDE.md";
  });
}

function citationOf({ metadata }: Hit, repo: string): string {
  const path = relative(repo, textOf(metadata, "path"));
  return typeof metadata.line === "number" ? `${path}:${metadata.line}` : path;
}

function lineOf(hit: Hit, repo: string, keywords: readonly string[]): string {
  if (hit.source !== "skill") {
    const place = oneLine(`${citationOf(hit, repo)} (${textOf(hit.metadata, "section")})`);
    return `- ${place}: ${excerpt(oneLine(hit.text), keywords, SECTION_BYTES)}\n`;
  }
  const { name, approach, failure_modes, confidence, origin } = readSkill(hit);
  const pitfalls = failure_modes.length > 0 ? ` Pitfalls: ${failure_modes.join("; ")}` : "";
  const advice = clip(oneLine(`${origin ? "" : `${name}: `}${approach}${pitfalls}`), SKILL_BYTES);
  const from = origin ? `, from ${clip(oneLine(origin), 100)}` : "";
  return `- Skill ${hit.id} (confidence ${confidence.toFixed(2)}${from}): ${advice}\n`;
}

/** What a task's agent should know before it starts, found by words alone so that no model is waited for. */
export async function taskBrief(knowledge: Knowledge, folder: string, text: string): Promise<TaskBrief | undefined> {
  const repo = realPath(folder);
  const keywords = keywordsOf(text);
  if (keywords.length === 0) return undefined;
  const kinds = await Promise.all([skillsFor(knowledge, repo), sectionsFor(knowledge, repo, keywords)]);
  const hits = kinds.flatMap((entries) =>
    rank(aboutTask(entries, keywords), knowledge.settings).slice(0, MOST_OF_A_KIND),
  );

  const brief: TaskBrief = { markdown: HEADER, skill_ids: [], sources: [] };
  const cited: number[] = [];
  for (const hit of hits) {
    const markdown = `${brief.markdown}${cited.length === 0 ? "\n" : ""}${lineOf(hit, repo, keywords)}`;
    if (Buffer.byteLength(markdown) > BUDGET_BYTES) continue;
    brief.markdown = markdown;
    cited.push(hit.id);
    if (hit.source === "skill") brief.skill_ids.push(String(hit.id));
    else brief.sources.push(citationOf(hit, repo));
  }
  knowledge.backend.noteRetrieved(cited);
  return cited.length > 0 ? brief : undefined;
}
