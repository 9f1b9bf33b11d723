import { expect, test } from "bun:test";
import { runChaos } from "../../support/chaos/kills.ts";

test.concurrent.each([
  [1, false],
  [2, false],
  [3, false],
  [4, true],
])("six phases under random kills, seed %d (real Claude Code: %p)", async (seed, real) => {
  const { kills, broken } = await runChaos(seed, { real });
  expect(broken).toEqual([]);
  expect(kills.length).toBeGreaterThan(0);
});
