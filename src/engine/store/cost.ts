import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../host/files.ts";
import type { Signals } from "../model/signals.ts";
import { updateSignals } from "./signals.ts";

const KEPT_CONVERSATIONS = 20;

/** An agent reports a running total for each conversation. The meter turns those into one sum for the task. */
interface Meter {
  total_usd: number;
  /** How much of each conversation's total is in the sum. Null until a resumed one has shown where it starts. */
  counted: Record<string, number | null>;
}

/** A power cut can leave it empty. The record has the total too. */
function readMeter(folder: string): Meter | undefined {
  return readJsonIfWhole(join(folder, "cost.json"));
}

/** For a new process. `recordedUsd` is the task's cost in the record, which follows it to other hosts and sessions. */
export function startMeter(folder: string, recordedUsd: number, resumedConversation?: string): void {
  updateSignals(folder, (signals) => {
    signals.cost_usd = Math.max(recordedUsd, signals.cost_usd, readMeter(folder)?.total_usd ?? 0);
    const counted = resumedConversation ? { [resumedConversation]: null } : {};
    writeJson(join(folder, "cost.json"), { total_usd: signals.cost_usd, counted } satisfies Meter);
  });
}

/** Within `updateSignals`. */
export function countCost(folder: string, signals: Signals, conversation: string, runningUsd: number): void {
  const meter = readMeter(folder) ?? { total_usd: 0, counted: { [conversation]: signals.process_cost_usd ?? null } };
  const { [conversation]: known = 0, ...others } = meter.counted;
  const before = known ?? runningUsd;
  signals.cost_usd = Math.max(signals.cost_usd, meter.total_usd) + Math.max(0, runningUsd - before);
  signals.process_cost_usd = runningUsd;
  if (known !== null && runningUsd <= known) return;
  const recent = Object.fromEntries(Object.entries(others).slice(-KEPT_CONVERSATIONS));
  const counted = { ...recent, [conversation]: runningUsd };
  writeJson(join(folder, "cost.json"), { total_usd: signals.cost_usd, counted } satisfies Meter);
}
