import { expect, test } from "bun:test";
import { type Fault, runScenario } from "../../support/chaos/faults.ts";
import { runChaos } from "../../support/chaos/kills.ts";

test.concurrent.each([
  [1, {}],
  [4, { real: true }],
  [7, { confined: true }],
])("a plan under random kills, seed %d, with %j", async (seed, options) => {
  const { kills, broken } = await runChaos(seed, options);
  expect(broken).toEqual([]);
  expect(kills.length).toBeGreaterThan(0);
});

// The faults benchmark tries every kind at every step.
test.concurrent.each<[string, Fault["kind"], string]>([
  ["by-hand", "keep-failing", "save: git write-tree"],
  ["by-hand", "keep-failing", "merge: setup in phase-1"],
  ["by-hand", "cancel", "merge: setup in phase-1"],
  ["by-hand", "kill", "land: git merge --ff-only"],
  ["cancelled", "fail", "retry: setup in phase-1"],
  ["stale-build", "kill", "run: gate"],
])("%s keeps every promise through a %s at %s", async (scenario, kind, step) => {
  const { broken, struck, diary } = await runScenario(scenario, { kind, step });
  expect(broken, diary.join("\n")).toEqual([]);
  expect(struck).toStartWith(step);
});
