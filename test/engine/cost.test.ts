import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { countCost, startMeter } from "../../src/engine/store/cost.ts";
import { patchSignals, readSignals, updateSignals } from "../../src/engine/store/signals.ts";
import { scratchFolder } from "../support/scratch.ts";

const start = (recorded, resumed) => (folder) => startMeter(folder, recorded, resumed);
const read = (conversation, usd) => (folder) =>
  updateSignals(folder, (signals) => countCost(folder, signals, conversation, usd));
const lose = (file) => (folder) => writeFileSync(join(folder, file), "");
const [signals, meter] = ["signals.json", "cost.json"];
const eight = [start(0), read("a", 0), read("a", 8)];

test.each([
  ["a handover", [...eight, start(8), read("b", 7)]],
  ["a new session, here or on another host", [start(8), read("b", 0), read("b", 7)]],
  ["a resume that restores the total", [...eight, start(8, "a"), read("a", 8), read("a", 15)]],
  ["a resume that restores part of it", [...eight, start(8, "a"), read("a", 3), read("a", 10)]],
  ["/clear, with no reading of zero", [start(0), read("a", 7), read("b", 8)]],
  ["readings out of order", [...eight, read("a", 5), read("b", 7), read("a", 8)]],
  ["lost signals", [...eight, lose(signals), read("a", 15)]],
  ["a power cut", [...eight, lose(signals), lose(meter), start(8), read("b", 7)]],
  ["a restart before the record had the cost", [...eight, lose(signals), start(0), read("b", 7)]],
  ["an upgrade", [(folder) => patchSignals(folder, { cost_usd: 8, process_cost_usd: 2 }), read("a", 9)]],
])("$8 and $7 make $15 across %s", (_, steps) => {
  const folder = scratchFolder("cost");
  for (const step of steps) step(folder);
  expect(readSignals(folder).cost_usd).toBe(15);
});
