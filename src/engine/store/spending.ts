import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";

/** What all of a user's workflows have cost lately. Not by the calendar, or a night would get two days' budgets. */

const SPAN_MS = 15 * 60_000;
const DAY_MS = 24 * 60 * 60_000;

/** Dollars, by the time at which their quarter of an hour began. */
type Ledger = Record<string, number>;

function pathOf(home: string): string {
  return join(home, "spending.json");
}

function lastDay(home: string, now: number): Ledger {
  const spans = Object.entries(readJsonIfWhole<Ledger>(pathOf(home)) ?? {});
  return Object.fromEntries(spans.filter(([began]) => Number(began) + SPAN_MS > now - DAY_MS));
}

export function spentInLastDay(home: string, now = Date.now()): number {
  return Object.values(lastDay(home, now)).reduce((sum, usd) => sum + usd, 0);
}

export function noteSpending(home: string, usd: number, now = Date.now()): void {
  withLock(`${pathOf(home)}.lock`, () => {
    const ledger = lastDay(home, now);
    const span = now - (now % SPAN_MS);
    writeJson(pathOf(home), { ...ledger, [span]: (ledger[span] ?? 0) + usd }, { durable: true });
  });
}
