import { join } from "node:path";
import { isDamagedJson, readJsonIfWhole, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Caution } from "../caution.ts";
import type { ContextStatus, Thresholds } from "../contract/shapes.ts";

export const DEFAULT_THRESHOLDS: Thresholds = {
  soft: [300_000, 350_000],
  compact: 500_000,
  migrate: 500_000,
};

/** Claude Code compacts by itself about 33k short of its window; a threshold above that is never reached. */
const HEADROOM = 50_000;
/** The window at which Claude Code compacts when nobody has told it otherwise. */
export const UNTOLD_COMPACT_WINDOW = 400_000;
const LARGEST_WINDOW = 1_000_000;

function pathOf(home: string): string {
  return join(home, "thresholds.json");
}

export function readThresholds(home: string): Thresholds {
  return readJsonIfWhole(pathOf(home)) ?? DEFAULT_THRESHOLDS;
}

/** The person's choice cannot be rebuilt, so its loss is told. */
export function lostThresholds(home: string): Caution | undefined {
  if (!isDamagedJson(pathOf(home))) return undefined;
  return {
    detail: `${pathOf(home)} is damaged, so the default context thresholds apply.`,
    remedy: "Set them again with: cosaw-mcp context-thresholds set",
  };
}

export function setThresholds(home: string, change: Partial<Thresholds>): Thresholds {
  return withLock(`${pathOf(home)}.lock`, () => {
    const { soft, compact, migrate } = { ...readThresholds(home), ...change };
    const refuse = (rule: string): never => {
      const given = `soft=${soft.join(",")} compact=${compact} migrate=${migrate}`;
      throw new Refusal("invalid", `${rule}, but that would give ${given}. Nothing was changed.`);
    };
    if (soft.some((value, index) => value <= (soft[index - 1] ?? 0))) refuse("The soft thresholds must ascend");
    if (soft.some((value) => value >= compact)) refuse("Each soft threshold must be below compact");
    if (migrate < compact) refuse("migrate must be at least compact");
    writeJson(pathOf(home), { soft, compact, migrate }, { durable: true });
    return { soft, compact, migrate };
  });
}

/** What to tell a new agent, so that the ladder acts first and Claude Code's own compaction is the net. */
export function compactWindowFor({ migrate }: Thresholds): number {
  return Math.min(LARGEST_WINDOW, Math.max(UNTOLD_COMPACT_WINDOW, migrate + 2 * HEADROOM));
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
