import { DEFAULT_CONFIG } from "../../src/engine/model/config.ts";
import { newTask } from "../../src/engine/model/task.ts";
import { transition } from "../../src/engine/model/transition.ts";

export const EPOCH = new Date(0).toISOString();

export function added(phase: string, after: string[] = []) {
  return { type: "phase_added", phase: { phase, slug: "s", after, caveman: true } };
}

/** A new workflow's record, once these events have happened to it. */
export function recordAfter(events: object[], fields = {}) {
  const blank = {
    id: "w",
    purpose: "Work",
    state: { is: "by_hand" },
    target: "main",
    base: "0".repeat(40),
    config: DEFAULT_CONFIG,
    options: { land: true },
    iteration: 1,
    created_at: EPOCH,
    updated_at: EPOCH,
    phases: [],
  };
  return events.reduce((record, event) => transition(record, event, EPOCH), { ...blank, ...fields });
}

export function liveTask(session: string, role = "task") {
  return { ...newTask(session, role, EPOCH, true), state: { is: "live" } };
}
