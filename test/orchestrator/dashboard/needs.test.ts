import { expect, test } from "bun:test";
import { allNeeds } from "../../../src/orchestrator/dashboard/needs.ts";
import { serveApi } from "../support/api.ts";
import { aTask, aWorkflow, timeAt } from "../support/records.ts";

const QUESTION = 'It asks: "Shall I run cosaw-mcp attach?"';
const asking = { status: "needs_input", reason: `${QUESTION} Answer with: cosaw-mcp task-send s <text>` };

async function needsOf(reports: [workflow: object, task?: object][], seconds = 0) {
  await using api = await serveApi();
  for (const [index, [workflow, task]] of reports.entries()) {
    await api.report(aWorkflow(`w${index}`, workflow), task ? [aTask(`s${index}`, `w${index}`, task)] : []);
  }
  const needs = allNeeds(api.orchestrator.mirror, Date.parse(timeAt(seconds)));
  return needs.map(({ workflow, task, remedy, cause }) => [task?.session ?? workflow.id, remedy, cause]);
}

test("agents that wait come first, then work that waits, then failures", async () => {
  const needs = await needsOf([
    [{ status: "failed", reason: "Phase 1 failed." }],
    [{ status: "ready", reason: "It is ready for review. To land it, run: cosaw-mcp workflow-land w1" }],
    [{ status: "running" }, { status: "complete", auto_merge: false }],
    [{ status: "needs_input" }, asking],
    [{ status: "merged" }],
    [{ status: "cancelled" }],
  ]);
  expect(needs).toEqual([
    ["s3", "answer", QUESTION],
    ["s2", "merge", "It has finished, and waits for you to merge it."],
    ["w1", "review", "It is ready for review."],
    ["w0", "retry", "Phase 1 failed."],
  ]);
});

test.each([
  ["A dialog is open. To answer it where it is: cosaw-mcp attach s, or task-keys.", "dialog", "A dialog is open."],
  ["Log in, then run: cosaw-mcp task-retry s", "retry", "Log in, then run: cosaw-mcp task-retry s"],
  ["Something new.", "look", "Something new."],
])("the reason %j offers %s", async (reason, remedy, cause) => {
  const needs = await needsOf([[{ status: "needs_input" }, { status: "needs_input", reason }]]);
  expect(needs).toEqual([["s0", remedy, cause]]);
});

test("on a fleet, the route that lands a workflow gives way to the page's control", async () => {
  const reason = "It is ready for review. To land it, POST /api/workflows/w0/land";
  expect(await needsOf([[{ status: "ready", reason }]])).toEqual([["w0", "review", "It is ready for review."]]);
});

test("a workflow that is stuck by itself is listed with its own reason", async () => {
  expect(await needsOf([[{ status: "needs_input", reason: "Push refused." }]])).toEqual([
    ["w0", "retry", "Push refused."],
  ]);
});

test("what the main session or the merge queue is about to take needs nobody", async () => {
  const reports = [
    [{ status: "running", main_session: "main-w0" }, asking],
    [{ status: "running" }, { status: "complete", auto_merge: true }],
  ];
  expect(await needsOf(reports)).toEqual([]);
});

test("after a day, only work that can still be landed from here is listed", async () => {
  const reports = [
    [{ status: "failed" }],
    [{ status: "ready", pr_url: "https://example.com/1" }],
    [{ status: "ready" }],
  ];
  expect(await needsOf(reports, 25 * 3600)).toEqual([["w2", "review", ""]]);
});
