import { basename, join, parse, relative } from "node:path";
import { readText } from "../../host/files.ts";
import { isWithin } from "../../host/paths.ts";
import { UNATTENDED } from "../../operation/operation.ts";
import { type Candidate, type Nearness, type Task, type TaskIndex, textOf } from "../backend.ts";
import { repoDomain } from "../domain.ts";
import type { Knowledge } from "../open.ts";
import { type Hit, pathOf, rank } from "../ranking.ts";
import { FILE_SOURCES } from "../sources.ts";
import { aboutTask } from "./shared-words.ts";

// The weights and the bars were chosen on the tuning half of test/bench/brief-tasks.
/** A file's meaning outweighs its section's: a long manual has a section near to any task by chance. */
const WEIGHTS = { words: 0.4, section: 0.15, file: 0.45 };
const BAR = { fused: 0.36, words: 0.48 };
/** A longer task has more words that no one section holds, so words alone are scaled to a task of this many. */
const USUAL_KEYWORDS = 8;
/** Release notes touch on every subject and explain none. */
const HISTORY = /(^|\/)(change(s|log)|history|whats-?new|rel(ease)?[-_]?notes|news)([-_./]|$)/i;
const HISTORY_FACTOR = 0.8;
/** Beside a much better section, one that would do alone is a distraction. */
const LEAST_SHARE_OF_BEST = 0.8;
const INDEXD_CANDIDATES = 24;

/** As a multiple of the bar for the evidence that there is, so 1 is just enough to cite. */
function confidenceOf({ coverage, cosines }: Nearness, { keywords }: Task): number {
  if (!cosines) return (coverage * (keywords.length / USUAL_KEYWORDS) ** 0.25) / BAR.words;
  return (WEIGHTS.words * coverage + WEIGHTS.section * cosines.section + WEIGHTS.file * cosines.file) / BAR.fused;
}

function sureSections(index: TaskIndex, task: Task): Candidate[] {
  const confidences = new Map<number, number>();
  for (const near of index.nearness(task)) {
    const isHistory = HISTORY.test(near.path.slice(task.repo.length));
    const confidence = confidenceOf(near, task) * (isHistory ? HISTORY_FACTOR : 1);
    if (confidence >= 1) confidences.set(near.id, confidence);
  }
  return index.sections([...confidences.keys()]).map((section) => {
    const relevance = confidences.get(section.id) ?? 1;
    return { ...section, relevance, distance: 1 / relevance };
  });
}

/** indexd's distances are on the scale of whatever model it has, so shared words decide among what it finds. */
async function sectionsOfIndexd({ backend, settings }: Knowledge, { repo, keywords }: Task): Promise<Candidate[]> {
  if (!(await backend.answersAtOnce())) return [];
  const query = await backend.query(keywords.join(" "), "lexical", UNATTENDED);
  const domain = repoDomain(repo, settings).name;
  const groups = await Promise.all(FILE_SOURCES.map((source) => query.candidates(source, domain, INDEXD_CANDIDATES)));
  return aboutTask(groups.flat(), keywords).filter((section) => isWithin(repo, pathOf(section)));
}

/** The index may hold the user's uncommitted text. The agent could not read that, and a quotation would commit it. */
function isIn(worktree: string, repo: string, hit: Hit): boolean {
  const path = pathOf(hit);
  const text = readText(join(worktree, relative(repo, path)))?.normalize();
  if (text === undefined) return false;
  const heading = textOf(hit.metadata, "section");
  const quotable = [heading === parse(path).name ? "" : heading, ...hit.text.split("\n")];
  return quotable.every((line) => text.includes(line.trim()));
}

function isCitable(hit: Hit, { repo, worktree }: Task & { worktree?: string }): boolean {
  // Claude Code reads CLAUDE.md by itself.
  return basename(pathOf(hit)) !== "CLAUDE.md" && (worktree === undefined || isIn(worktree, repo, hit));
}

/** The best section of each of the repo's documents that is surely about the task, best first. Often there is none. */
export async function sectionsFor(knowledge: Knowledge, task: Task & { worktree?: string }): Promise<Hit[]> {
  const { tasks } = knowledge.backend;
  const candidates = tasks ? sureSections(tasks, task) : await sectionsOfIndexd(knowledge, task);
  const byFile = Map.groupBy(rank(candidates, knowledge.settings), pathOf);
  const hits = [...byFile.values()]
    .flatMap((inFile) => inFile.find((hit) => isCitable(hit, task)) ?? [])
    .sort((a, b) => b.score - a.score);
  const bar = LEAST_SHARE_OF_BEST * (hits[0]?.score ?? 0);
  return hits.filter(({ score }) => score >= bar);
}
