const MINUTE = 60;
const HOUR = 60 * MINUTE;

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

export function dollars(amount: number): string {
  return DOLLARS.format(amount);
}

/** Such as 12.5K. */
export function compact(amount: number): string {
  return COMPACT.format(amount);
}

export function bytes(amount: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, amount)) / 3));
  return `${Number((amount / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 10_000) return `${Number((Math.max(0, ms) / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < MINUTE) return `${seconds}s`;
  if (seconds < HOUR) return `${Math.floor(seconds / MINUTE)}m ${seconds % MINUTE}s`;
  return `${Math.floor(seconds / HOUR)}h ${Math.floor((seconds % HOUR) / MINUTE)}m`;
}

/** Until now, if it has not ended. */
export function timeBetween(from: string, to: string | undefined): string {
  const ms = (to ? Date.parse(to) : Date.now()) - Date.parse(from);
  // Seconds would have the page redrawn for nothing.
  if (to) return duration(ms);
  return ms < MINUTE * 1000 ? "under a minute" : duration(ms).replace(/ \d+s$/, "");
}

/** The first line, cut to a length. */
export function headline(text: string, longest = 140): string {
  const [line = ""] = text.trim().split("\n", 1);
  const title = line.replace(/^#+\s+/, "");
  return title.length > longest ? `${title.slice(0, longest - 1).toWellFormed()}…` : title;
}
