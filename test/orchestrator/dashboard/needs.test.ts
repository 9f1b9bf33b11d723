import { expect, test } from "bun:test";
import { allNeeds } from "../../../src/orchestrator/dashboard/needs.ts";
import { serveApi } from "../support/api.ts";
import { aTask, aWorkflow, timeAt } from "../support/records.ts";

const QUESTION = 'It asks: "Shall I run cosaw-mcp attach?"';
const needing = (status, kind, cause) => ({
  status,
  reason: "Not read.",
  need: { id: "1", kind, cause, workflow_id: "w" },
});
const asking = needing("needs_input", "question", QUESTION);

async function needsOf(reports: [workflow: object, task?: object][], seconds = 0) {
  await using api = await serveApi();
  for (const [index, [workflow, task]] of reports.entries()) {
    await api.report(aWorkflow(`w${index}`, workflow), task ? [aTask(`s${index}`, `w${index}`, task)] : []);
  }
  const needs = allNeeds(api.orchestrator, Date.parse(timeAt(seconds)));
  return needs.map(({ workflow, task, remedy, cause }) => [task?.session ?? workflow.id, remedy, cause]);
}

test("agents that wait come first, then work that waits, then failures", async () => {
  const needs = await needsOf([
    [{ status: "failed", reason: "Phase 1 failed." }],
    [needing("ready", "review", "It is ready for review.")],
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
  ["dialog", "dialog"],
  ["fault", "retry"],
  ["guidance", "answer"],
])("a need of the kind %s offers %s, whatever its words", async (kind, remedy) => {
  const cause = "Answer with: cosaw-mcp task-send s <text>, or run cosaw-mcp attach s";
  const needs = await needsOf([[{ status: "needs_input" }, needing("needs_input", kind, cause)]]);
  expect(needs).toEqual([["s0", remedy, cause]]);
});

test("a task that an earlier release reported, with no need, keeps its words", async () => {
  const needs = await needsOf([[{ status: "needs_input" }, { status: "needs_input", reason: "Log in." }]]);
  expect(needs).toEqual([["s0", "answer", "Log in."]]);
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

test("a main session or a reviewer that has finished has nothing to merge", async () => {
  const finished = (role) => [{ status: "running" }, { role, status: "complete", auto_merge: false }];
  expect(await needsOf([finished("main"), finished("reviewer")])).toEqual([]);
});

test("after a day, a pull request is off the list, and a failure is still on it", async () => {
  const reports = [
    [{ status: "failed" }],
    [{ status: "ready", pr_url: "https://example.com/1" }],
    [{ status: "ready" }],
  ];
  expect(await needsOf(reports, 25 * 3600)).toEqual([
    ["w2", "review", ""],
    ["w0", "retry", ""],
  ]);
});
