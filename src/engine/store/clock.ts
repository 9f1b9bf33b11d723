import { readJson, writeJson } from "../../host/files.ts";
import type { Clock, Gap } from "../model/clock.ts";
import { TICK_MS } from "../model/clock.ts";

/** A tick that is later than this was not merely slow. */
const LATENESS_MS = 1500;
const KEPT_GAPS = 200;

interface Stored {
  at: number;
  gaps: Gap[];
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

export function now(): string {
  return new Date().toISOString();
}
