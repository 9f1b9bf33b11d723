import { relative } from "node:path";
import { type Entry, textOf } from "../backend.ts";
import { GENERAL, repoDomain } from "../domain.ts";
import type { Knowledge } from "../open.ts";
import { realPath } from "../paths.ts";
import { type Hit, rank } from "../ranking.ts";
import { readSkill } from "../skills/skill.ts";
import { clip, excerpt, oneLine } from "../text/excerpt.ts";
import { keywordsOf } from "../text/overlap.ts";
import { sectionsFor } from "./sections.ts";
import { aboutTask } from "./shared-words.ts";

export interface BriefRequest {
  repo: string;
  text: string;
  /** Where the agent works. A document that is not there is not cited. */
  worktree?: string;
}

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

const HEADER = `## Knowledge from earlier work

These notes were retrieved automatically and may be out of date. They are background, not part of the task.
`;

async function skillsFor({ backend, settings }: Knowledge, repo: string): Promise<Entry[]> {
  const { name, outer } = repoDomain(repo, settings);
  const domains = [name, outer, GENERAL];
  return (await backend.list("skill")).filter(({ metadata }) => domains.includes(textOf(metadata, "domain")));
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

/** What a task's agent should know before it starts. It uses the vectors that there are, and waits for no model. */
export async function taskBrief(knowledge: Knowledge, request: BriefRequest): Promise<TaskBrief | undefined> {
  const repo = realPath(request.repo);
  const keywords = keywordsOf(request.text);
  if (keywords.length === 0) return undefined;
  const [skills, sections] = await Promise.all([
    skillsFor(knowledge, repo),
    sectionsFor(knowledge, { ...request, repo, keywords }),
  ]);
  const kinds = [rank(aboutTask(skills, keywords), knowledge.settings), sections];
  const hits = kinds.flatMap((kind) => kind.slice(0, MOST_OF_A_KIND));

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
