export const DAY_MS = 24 * 60 * 60 * 1000;

export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

/** The `YYYY-MM-DD` that a text starts with, if the calendar has that day. */
export function leadingDay(text: string): string | undefined {
  const day = text.slice(0, 10);
  const time = /^\d{4}-\d\d-\d\d$/.test(day) ? Date.parse(day) : Number.NaN;
  // Parsing rolls 30 February over into March.
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(day) ? day : undefined;
}

/** Zero for a day in the future, and for text that names none. */
export function daysSince(text: string): number {
  const day = leadingDay(text);
  return day ? Math.max(0, Math.floor((Date.now() - Date.parse(day)) / DAY_MS)) : 0;
}
