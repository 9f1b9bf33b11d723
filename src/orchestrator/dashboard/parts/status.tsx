/** @jsxImportSource ../jsx */

import type { GateRun } from "../../../engine/contract/shapes.ts";
import type { PhaseStatus, WorkflowStatus } from "../../../engine/contract/statuses.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";

export type State = WorkflowStatus | PhaseStatus | GateRun["result"];
type Tone = "quiet" | "busy" | "gating" | "waiting" | "good" | "bad";

/** Paths on a grid of 16. */
const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
const SHAPES = {
  ring: RING,
  arc: "M8 2a6 6 0 1 1-6 6",
  pause: `${RING}M6.5 6v4M9.5 6v4`,
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  flag: "M3.5 14V2.5h9L10.5 6l2 3.5h-9",
  merge: "M4 2v12M4 4c0 3.5 3 5 9 5M10.5 6.5 13 9l-2.5 2.5",
  tick: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  cross: `${RING}M6 6l4 4M10 6l-4 4`,
  slash: `${RING}M4 12l8-8`,
};

/** Every state has a word and a shape as well as a colour. */
const LOOKS: Record<State, [Tone, keyof typeof SHAPES]> = {
  open: ["quiet", "ring"],
  pending: ["quiet", "ring"],
  planning: ["busy", "arc"],
  starting: ["quiet", "arc"],
  running: ["busy", "arc"],
  idle: ["quiet", "pause"],
  needs_input: ["waiting", "alert"],
  complete: ["gating", "flag"],
  merging: ["gating", "merge"],
  ready: ["gating", "flag"],
  merged: ["good", "tick"],
  failed: ["bad", "cross"],
  cancelled: ["quiet", "slash"],
  skipped: ["quiet", "slash"],
  passed: ["good", "tick"],
  cached: ["good", "tick"],
  flaky: ["waiting", "alert"],
};

export function toneOf(state: State): Tone {
  return LOOKS[state][0];
}

export function labelOf(state: State): string {
  return state.replace("_", " ");
}

export function StateIcon({ state, x, y }: { state: State; x?: number; y?: number }): Markup {
  const [, shape] = LOOKS[state];
  return (
    <svg class={`icon ${shape}`} x={x} y={y} width="14" height="14" viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[shape]} />
    </svg>
  );
}

export function Status({ state }: { state: State }): Markup {
  return (
    <span class={`status ${toneOf(state)}`}>
      <StateIcon state={state} />
      {labelOf(state)}
    </span>
  );
}
