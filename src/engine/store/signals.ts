import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { amend } from "../model/amend.ts";
import { freshSignals, type Signals, signalsOfNextProcess } from "../model/signals.ts";
import { emptyOutbox } from "./outbox.ts";

/** The signals as they were last stored. `currentSignals` also takes in what the agent has said since. */
export function readSignals(folder: string): Signals {
  // They change too often to wait for the disk, so a power cut can leave the file empty.
  return readJsonIfWhole<Signals>(join(folder, "signals.json")) ?? freshSignals();
}

/** Puts off a write until the signals are stored. It still runs under their lock. */
export type OnceStored = (write: () => void) => void;

export function updateSignals<T>(folder: string, change: (signals: Signals, onceStored: OnceStored) => T): T {
  return withLock(join(folder, "signals.lock"), () => {
    const before = readSignals(folder);
    const signals = structuredClone(before);
    const laterWrites: (() => void)[] = [];
    const result = change(signals, (write) => laterWrites.push(write));
    const isAsking = (signals.blocked && signals.blocked !== before.blocked) || (signals.dialog && !before.dialog);
    if (isAsking) signals.asked_at = Date.now();
    if (!Bun.deepEquals(before, signals)) writeJson(join(folder, "signals.json"), signals);
    for (const write of laterWrites) write();
    return result;
  });
}

export function patchSignals(folder: string, patch: Partial<Signals>): void {
  updateSignals(folder, (signals) => amend(signals, patch));
}

/** For a new process, once the outbox of the last one has been read to its end. */
export function resetSignals(
  folder: string,
  resumed: boolean,
  compactWindow: number,
  agent?: Signals["agent"],
): Signals {
  return withLock(join(folder, "signals.lock"), () => {
    const signals = signalsOfNextProcess(readSignals(folder), resumed);
    signals.context.compact_window = compactWindow;
    signals.agent = agent;
    emptyOutbox(folder);
    writeJson(join(folder, "signals.json"), signals);
    return signals;
  });
}
