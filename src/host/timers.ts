const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** Seconds that a user gave, as milliseconds for a timer. A longer delay would overflow, and fire at once. */
export function timerDelay(seconds: number): number {
  return Math.min(Math.ceil(seconds * 1000), LONGEST_DELAY_MS);
}
