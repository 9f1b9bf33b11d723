import { type Candidate, type Entry, textOf } from "./backend.ts";
import { daysSince } from "./days.ts";
import type { Settings } from "./settings.ts";
import { readSkill } from "./skills/skill.ts";
import { DATED_SOURCES } from "./sources.ts";

export interface Hit extends Candidate {
  score: number;
}

const PER_VOTE = 0.1;
// Votes can double a score or quarter it, but popularity cannot lift an entry that is beside the point.
const VOTES_AT_BEST = 0.35;
const VOTES_AT_WORST = -0.7;
const PER_CONFIDENCE = 0.25;
const REPEATED_FILE = 0.6;

function ageInDays({ source, metadata }: Entry): number {
  return DATED_SOURCES.includes(source) ? daysSince(textOf(metadata, "date")) : 0;
}

/** False for what must never surface: the superseded, the expired, and skills that keep failing. */
export function isCurrent(entry: Entry, settings: Settings): boolean {
  if (typeof entry.metadata.superseded_by === "number") return false;
  if (entry.source === "skill") return readSkill(entry).confidence >= settings.minConfidence;
  return settings.maxAgeDays === 0 || ageInDays(entry) <= settings.maxAgeDays;
}

function trustOf(entry: Entry, settings: Settings): number {
  if (entry.source !== "skill") return settings.trust[entry.source];
  const { graduated, confidence } = readSkill(entry);
  return settings.trust[graduated ? "graduated" : "skill"] + PER_CONFIDENCE * (confidence - 0.5);
}

/** Trust, feedback and age, in indexd's units of distance, so that a mesh's own settings keep their sense. */
function standingOf(candidate: Candidate, settings: Settings): number {
  const feedback = Math.max(VOTES_AT_WORST, Math.min(VOTES_AT_BEST, PER_VOTE * candidate.votes));
  const decay = (settings.decayPerMonth * ageInDays(candidate)) / 30;
  return trustOf(candidate, settings) + feedback - decay;
}

export function pathOf({ metadata }: Entry): string {
  return textOf(metadata, "path");
}

export function byScore(a: Hit, b: Hit): number {
  return b.score - a.score || a.id - b.id;
}

export function rank(candidates: readonly Candidate[], settings: Settings): Hit[] {
  return candidates
    .filter((candidate) => isCurrent(candidate, settings))
    .map((each) => ({ ...each, score: each.relevance * Math.exp(2 * standingOf(each, settings)) }))
    .sort(byScore);
}

/** Given hits best first. Whoever reads a file's best section finds the rest, so its other sections count for less. */
export function spreadOverFiles(hits: readonly Hit[]): Hit[] {
  const seen = new Set<string>();
  const spread = hits.map((hit) => {
    const path = pathOf(hit);
    const isRepeat = path !== "" && seen.has(path);
    seen.add(path);
    return isRepeat ? { ...hit, score: hit.score * REPEATED_FILE } : hit;
  });
  return spread.sort(byScore);
}
