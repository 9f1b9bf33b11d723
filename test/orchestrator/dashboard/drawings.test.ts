import { expect, test } from "bun:test";
import { toHtml } from "../../../src/orchestrator/dashboard/jsx/jsx-runtime.ts";
import { Context } from "../../../src/orchestrator/dashboard/parts/charts.tsx";
import { placePhases } from "../../../src/orchestrator/dashboard/parts/graph.tsx";
import { stretchesOf } from "../../../src/orchestrator/dashboard/parts/timeline.tsx";
import { timeAt } from "../support/records.ts";

const msAt = (seconds: number) => Date.parse(timeAt(seconds));

function placesOf(after: Record<string, string[]>) {
  const spots = placePhases(Object.entries(after).map(([phase, after]) => ({ phase, after })));
  return Object.fromEntries(spots.map(({ phase, column, row }) => [phase.phase, [column, row]]));
}

test("a phase stands right of all that it comes after, in whatever order they are listed", () => {
  expect(placesOf({ d: ["b", "c"], a: [], b: ["a"], c: ["a"] })).toEqual({
    a: [0, 0],
    b: [1, 0],
    c: [1, 1],
    d: [2, 0],
  });
});

test("a chain stays on its own row", () => {
  expect(placesOf({ a: [], b: [], c: ["b"] }).c).toEqual([1, 1]);
});

test("a timeline leaves a gap between a failure and its retry, and runs on until now", () => {
  const change = (seconds: number, status: string, session = "one") => ({
    at: timeAt(seconds),
    type: "task_status",
    session,
    status,
  });
  const events = [change(0, "running"), change(1, "running", "other"), change(5, "failed"), change(8, "running")];
  expect(stretchesOf(events, "one", msAt(10))).toEqual([
    { status: "running", from: msAt(0), to: msAt(5) },
    { status: "running", from: msAt(8), to: msAt(10) },
  ]);
});

test("the context chart carries its thresholds, compactions and migrations", () => {
  const thresholds = { soft: [300_000], compact: 500_000, migrate: 500_000 };
  const status = { tokens: 9000, window: 1e6, level: "ok", thresholds, compactions: 1, migrations: 1 };
  const history = [undefined, "compaction", "migration"].map((mark, index) => ({
    at: timeAt(index),
    tokens: 9000,
    mark,
  }));
  const [, attribute] = toHtml(Context({ status, history })).match(/data-plot="([^"]*)"/);
  expect(JSON.parse(attribute.replaceAll("&quot;", '"'))).toMatchObject({
    limits: [
      { label: "warn 300K", value: 300_000 },
      { label: "compact, then migrate 500K", value: 500_000 },
    ],
    marks: [
      { label: "compaction", time: msAt(1) / 1000 },
      { label: "migration", time: msAt(2) / 1000 },
    ],
  });
});
