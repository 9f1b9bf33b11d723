import type { PhaseStatus, WorkflowStatus } from "../../engine/contract/statuses.ts";

type Status = PhaseStatus | WorkflowStatus;

/** A sign as well as a colour, so that neither is needed alone. */
const LOOKS: Record<Status, [sign: string, colour: Colour]> = {
  open: ["·", "dim"],
  pending: ["·", "dim"],
  skipped: ["–", "dim"],
  planning: ["◐", "cyan"],
  starting: ["◐", "cyan"],
  running: ["●", "cyan"],
  idle: ["○", "dim"],
  needs_input: ["!", "yellow"],
  complete: ["◆", "blue"],
  merging: ["◆", "blue"],
  ready: ["✓", "green"],
  merged: ["✓", "green"],
  failed: ["✗", "red"],
  cancelled: ["✗", "dim"],
};

const STATUS_WIDTH = 14;

/** Reasons quote agents and gates, whose control bytes must not reach the terminal. */
export function printable(text: string): string {
  return Bun.stripANSI(text).replace(/\p{Cc}+/gu, " ");
}

/** The same for text whose lines and indents matter. */
export function printableLines(text: string): string {
  return Bun.stripANSI(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\t\n]/gu, " ");
}

const CODES = { bold: 1, dim: 2, inverse: 7, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36 };

export type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

export function paintFor(stream: { isTTY?: boolean }, env = process.env): Paint {
  const isPlain = !stream.isTTY || env.NO_COLOR || env.TERM === "dumb";
  return (colour, text) => (isPlain || text === "" ? text : `\x1b[${CODES[colour]}m${text}\x1b[0m`);
}

export function badge(paint: Paint, status: Status): string {
  const [sign, colour] = LOOKS[status];
  return paint(colour, `${sign} ${status.replace("_", " ")}`.padEnd(STATUS_WIDTH));
}

/** A plus says that an agent which reports no cost has spent more. */
export function costText({ cost_usd, unpriced }: { cost_usd: number; unpriced?: boolean }): string {
  return dollars(cost_usd) + (unpriced ? "+" : "");
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}

/** Until now, if it has not ended. */
export function duration(from: string, to: string | undefined): string {
  return timeText(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000);
}

export function timeText(exactSeconds: number): string {
  const seconds = Math.max(0, Math.round(exactSeconds));
  return seconds < 3600
    ? `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`
    : `${(seconds / 3600).toFixed(1)} h`;
}
