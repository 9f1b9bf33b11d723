/** A span in which the host slept, or nothing supervised. */
export type Gap = [from: number, to: number];

export interface Clock {
  now: number;
  gaps: readonly Gap[];
}

export const TICK_MS = 2000;

/** The time since a moment that counts toward a timeout. */
export function awakeSince(since: number, { now, gaps }: Clock): number {
  const slept = gaps.reduce((sum, [from, to]) => sum + Math.max(0, Math.min(to, now) - Math.max(from, since)), 0);
  return now - since - slept;
}
