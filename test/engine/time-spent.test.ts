import { expect, test } from "bun:test";
import { timeSpent } from "../../src/engine/model/time-spent.ts";

test("each second of a workflow counts once", () => {
  const events = [
    [0, "workflow_status", "open"],
    [1, "workflow_status", "planning"],
    [3, "workflow_status", "running"],
    [3, "task_status", "starting", "a"],
    [7, "task_status", "running", "a"],
    [7, "task_status", "running", "b"],
    [10, "task_status", "merging", "a"],
    [15, "task_status", "needs_input", "b"],
    [25, "task_status", "merged", "a"],
    [56, "task_status", "running", "reviewer"],
    [120, "task_status", "complete", "reviewer"],
    [121, "gate_wait", "began"],
    [124, "gate_wait", "ended"],
    [126, "gate", "passed", "landing"],
  ].map(([second, type, status, session]) => ({ at: new Date(second * 1000).toISOString(), type, status, session }));
  const roles = new Map(Object.entries({ a: "task", b: "task", reviewer: "reviewer" }));
  expect(Object.fromEntries(timeSpent(events, roles))).toEqual({
    planning: 2,
    waiting: 35,
    setup: 4,
    work: 8,
    gates: 13,
    review: 64,
  });
});
