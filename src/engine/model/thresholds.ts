import type { ContextStatus, Thresholds } from "../contract/shapes.ts";
export const DEFAULT_THRESHOLDS: Thresholds = {
  soft: [300_000, 350_000],
  compact: 500_000,
  migrate: 500_000,
};

/** An agent compacts by itself some way short of its window; a threshold above that is never reached. */
const HEADROOM = 50_000;
/** The window at which an agent compacts when nobody has told it otherwise. */
export const DEFAULT_COMPACT_WINDOW = 400_000;
const LARGEST_WINDOW = 1_000_000;

/** What to tell a new agent, so that the ladder acts first and the agent's own compaction is the net. */
export function compactWindowFor({ migrate }: Thresholds): number {
  return Math.min(LARGEST_WINDOW, Math.max(DEFAULT_COMPACT_WINDOW, migrate + 2 * HEADROOM));
}

export interface Capacity {
  /** The model's window; 0 until it is known. */
  window: number;
  compact_window: number;
}

/** Thresholds that a session could never reach are scaled down together, keeping their proportions. */
export function effectiveThresholds(thresholds: Thresholds, { window, compact_window }: Capacity): Thresholds {
  const limit = Math.min(window || Infinity, compact_window);
  const reachable = Math.max(limit - HEADROOM, limit / 2);
  const scale = (value: number): number => Math.round(value * Math.min(1, reachable / thresholds.migrate));
  return {
    soft: thresholds.soft.map(scale),
    compact: scale(thresholds.compact),
    migrate: scale(thresholds.migrate),
  };
}

/** The ladder compacts once; the next rung for a session that has been compacted is to migrate. */
export function levelOf(
  tokens: number,
  compacted: boolean,
  { soft, compact, migrate }: Thresholds,
): ContextStatus["level"] {
  if (compacted && tokens >= migrate) return "migrate";
  if (!compacted && tokens >= compact) return "compact";
  return tokens >= (soft[0] ?? compact) ? "soft" : "ok";
}
