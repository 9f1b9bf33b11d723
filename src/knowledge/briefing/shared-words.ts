import type { Candidate, Entry } from "../backend.ts";
import { readSkill } from "../skills/skill.ts";
import { stemsOf } from "../text/overlap.ts";

const LEAST_SHARED_WORDS = 2;
/** Of the task's telling words or the entry's, whichever are fewer. A long entry has many by chance. */
const LEAST_SHARE = { short: 1 / 5, long: 1 / 3 };
const LONG_ENTRY_WORDS = 50;
const LEAST_RELEVANCE = 0.12;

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
export function aboutTask(entries: readonly (Entry & { votes?: number })[], keywords: readonly string[]): Candidate[] {
  const [task = new Set<string>(), ...stems] = stemsOf([keywords.join(" "), ...entries.flatMap(wordingOf)]);
  return entries.flatMap((entry, index) => {
    const [own = new Set(), circumstance = new Set()] = stems.slice(2 * index, 2 * index + 2);
    const shared = task.intersection(own).size + task.intersection(circumstance).difference(own).size / 2;
    const relevance = relevanceOf(shared, task.size, own.size);
    return relevance >= LEAST_RELEVANCE ? { votes: 0, ...entry, relevance, distance: 1 - relevance } : [];
  });
}
