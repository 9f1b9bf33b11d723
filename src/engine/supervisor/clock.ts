import { readJson, writeJson } from "../../host/files.ts";

/** A span in which the host slept, or nothing supervised. */
export type Gap = [from: number, to: number];

export interface Clock {
  now: number;
  gaps: readonly Gap[];
}

export const TICK_MS = 2000;
/** A tick that is later than this was not merely slow. */
const LATENESS_MS = 1500;
const KEPT_GAPS = 200;

interface Stored {
  at: number;
  gaps: Gap[];
}

/** The time since a moment that counts toward a timeout. */
export function awakeSince(since: number, { now, gaps }: Clock): number {
  const slept = gaps.reduce((sum, [from, to]) => sum + Math.max(0, Math.min(to, now) - Math.max(from, since)), 0);
  return now - since - slept;
}

function advance(stored: Stored | undefined, now: number): Stored {
  const { at = now, gaps = [] } = stored ?? {};
  const missed = now - at > TICK_MS + LATENESS_MS;
  return { at: now, gaps: missed ? [...gaps, [at, now] as Gap].slice(-KEPT_GAPS) : gaps };
}

function readStored(path: string): Stored | undefined {
  try {
    return readJson<Stored>(path);
  } catch {
    // Emptied by a power cut, which costs only the memory of old gaps.
    return undefined;
  }
}

export function readClock(path: string, now = Date.now()): Clock {
  return { now, gaps: advance(readStored(path), now).gaps };
}

/** For the supervisor, which calls it at least once a tick: a longer silence is how a gap is noticed. */
export function tickClock(path: string, now = Date.now()): Clock {
  const stored = advance(readStored(path), now);
  writeJson(path, stored);
  return { now, gaps: stored.gaps };
}
