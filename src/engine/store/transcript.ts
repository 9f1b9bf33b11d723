import { appendFileSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, writeAtomically, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { type LinesRead, readLastLines } from "../../host/json-lines.ts";
import type { TranscriptStep } from "../contract/transcript.ts";

/** This host's copy of what a session's agent did, through all of its conversations. It is never committed. */

const STEPS = "transcript.jsonl";
const PROGRESS = "transcript.json";
export const TRANSCRIPT_FILES = [STEPS, PROGRESS];

const LONGEST_STEP = 20_000;
const LARGEST_COPY = 16 * 1024 * 1024;

interface Progress {
  /** How much of each of the agent's own transcripts has been copied, oldest first. */
  offsets: Record<string, number>;
  steps: number;
  bytes: number;
}

export type StepReader = (transcript: string, offset: number) => LinesRead<TranscriptStep>;

/** A command's output ends with its verdict, so the middle goes. */
export function abridged(text: string, longest = LONGEST_STEP): string {
  if (text.length <= longest) return text;
  const [start, end] = [text.slice(0, longest / 2), text.slice(-longest / 2)];
  return `${start}\n[${text.length - longest} characters are left out]\n${end}`.toWellFormed();
}

function dropOldest(path: string, largest: number): number {
  const all = readFileSync(path);
  const kept = all.subarray(all.indexOf("\n", all.length - Math.floor(largest / 2)) + 1);
  writeAtomically(path, kept, { mode: 0o600 });
  return kept.length;
}

/** Brings the copy up to date. `current` is the transcript that the agent writes now, which may be a new one. */
export function copyTranscript(folder: string, read: StepReader, current?: string, largest = LARGEST_COPY): void {
  const [path, progressPath] = [join(folder, STEPS), join(folder, PROGRESS)];
  withLock(join(folder, "transcript.lock"), () => {
    const before = readJsonIfWhole<Progress>(progressPath) ?? { offsets: {}, steps: 0, bytes: 0 };
    const progress = structuredClone(before);
    if (current) progress.offsets[current] ??= 0;
    const lines = Object.entries(progress.offsets).flatMap(([transcript, from]) => {
      const { records, offset } = read(transcript, from);
      progress.offsets[transcript] = offset;
      return records.map(
        (step) => `${JSON.stringify({ ...step, text: abridged(step.text), number: ++progress.steps })}\n`,
      );
    });
    if (Bun.deepEquals(before, progress)) return;
    // What a writer added before it was killed is about to be added again.
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > before.bytes) truncateSync(path, before.bytes);
    appendFileSync(path, lines.join(""), { mode: 0o600 });
    progress.bytes = statSync(path).size;
    writeJson(progressPath, progress);
    if (progress.bytes > largest) writeJson(progressPath, { ...progress, bytes: dropOldest(path, largest) });
  });
}

export interface StepRange {
  limit: number;
  before?: number;
  after?: number;
}

/** The last steps within the range, at a cost set by how far back they lie. */
export function readSteps(folder: string, { limit, before = Infinity, after = 0 }: StepRange): TranscriptStep[] {
  const last = Math.min(before - 1, readJsonIfWhole<Progress>(join(folder, PROGRESS))?.steps ?? 0);
  const count = Math.min(limit, last - after);
  const isWanted = ({ number = 0 }: TranscriptStep): boolean => number <= last;
  return count > 0 ? readLastLines(join(folder, STEPS), count, isWanted) : [];
}
