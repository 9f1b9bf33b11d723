import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { amend } from "../model/amend.ts";
import type { Signals } from "../model/signals.ts";
import { freshSignals } from "../model/signals.ts";

export function readSignals(folder: string): Signals {
  // Hooks are too frequent to wait for the disk, so a power cut can leave the file empty.
  return readJsonIfWhole<Signals>(join(folder, "signals.json")) ?? freshSignals();
}

/** Puts off a write until the signals are stored. It still runs under their lock. */
export type OnceStored = (write: () => void) => void;

export function updateSignals<T>(folder: string, change: (signals: Signals, onceStored: OnceStored) => T): T {
  return withLock(join(folder, "signals.lock"), () => {
    const signals = readSignals(folder);
    const laterWrites: (() => void)[] = [];
    const { blocked, dialog } = signals;
    const result = change(signals, (write) => laterWrites.push(write));
    const isAsking = (signals.blocked && signals.blocked !== blocked) || (signals.dialog && !dialog);
    if (isAsking) signals.asked_at = Date.now();
    writeJson(join(folder, "signals.json"), signals);
    for (const write of laterWrites) write();
    return result;
  });
}

export function patchSignals(folder: string, patch: Partial<Signals>): void {
  updateSignals(folder, (signals) => amend(signals, patch));
}

const OF_THE_TASK = ["crashes", "failures", "cost_usd", "continued_at", "receipts"] as const;
const OF_THE_CONVERSATION = [
  "briefed",
  "briefed_in",
  "conversation",
  "transcript",
  "claim",
  "blocked",
  "asked_at",
  "handoff",
  "last_message",
  "context",
] as const;

/** For a new process. It keeps its task's totals and, if it resumes, what is known of the conversation. */
export function resetSignals(folder: string, resumed: boolean, compactWindow: number): Signals {
  const kept = [...OF_THE_TASK, ...(resumed ? OF_THE_CONVERSATION : [])];
  return withLock(join(folder, "signals.lock"), () => {
    const before = readSignals(folder);
    const signals: Signals = {
      ...freshSignals(),
      ...Object.fromEntries(kept.map((key) => [key, before[key]])),
      resumed,
    };
    signals.context.compact_window = compactWindow;
    writeJson(join(folder, "signals.json"), signals);
    return signals;
  });
}
