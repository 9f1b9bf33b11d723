import { afterAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { connect } from "node:net";
import * as fc from "fast-check";
import { ROUTES } from "../../../src/orchestrator/http/routes/index.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { until } from "../../support/until.ts";
import { serveApi } from "../support/api.ts";
import { aWorkflow } from "../support/records.ts";

const workspace = scratchFolder("workspace");
const api = await serveApi({ COSAW_WORKSPACES: workspace });
afterAll(() => api[Symbol.asyncDispose]());

const phase = { phase: 1, slug: "a", brief: "Do it." };
const plan = { workspace, purpose: "A plan" };

test.each([
  ["/api/workflows", { prompt: "Go" }, "workspace is required"],
  ["/api/workflows", { workspace }, "prompt or phases or brief_id is required"],
  ["/api/workflows", { workspace: "shop", prompt: "Go" }, "workspace must be an absolute path"],
  ["/api/workflows", { workspace: `${workspace}\0`, prompt: "Go" }, "workspace must be"],
  ["/api/workflows", { workspace: `${workspace}/${"x".repeat(300)}`, prompt: "Go" }, "is not a readable folder"],
  ["/api/workflows", { workspace, promt: "Go" }, 'Did you mean "prompt"?'],
  ["/api/workflows", { workspace, promt: null }, 'Did you mean "prompt"?'],
  ["/api/workflows", { workspace: null, prompt: "Go" }, "workspace is required"],
  ["/api/workflows", { workspace, prompt: " \n" }, "prompt must be"],
  ["/api/workflows", { workspace, prompt: "Go", max_iterations: 0 }, "max_iterations must be"],
  ["/api/workflows", { workspace, prompt: "Go", target: "--force" }, "target must be"],
  ["/api/workflows", { repo_url: "/git/shop.git", prompt: "Go" }, "repo_url needs a fleet"],
  ["/api/workflows", { ...plan, prompt: "Go", phases: [phase] }, "prompt and phases cannot be given together"],
  ["/api/workflows", { workspace, phases: [phase] }, "purpose is required"],
  ["/api/workflows", { ...plan, phases: [] }, "phases must"],
  ["/api/workflows", { ...plan, phases: [{ ...phase, slug: "../a" }] }, "phases[0].slug must be"],
  ["/api/workflows", { ...plan, phases: [{ ...phase, after: [1] }] }, "dependency cycle"],
  ["/api/workflows/w/feedback", {}, "feedback is required"],
  ["/api/workflows/w/report", { workflow: aWorkflow("other") }, "workflow.id"],
  ["/api/workflows/w/report", { workflow: aWorkflow("w", { status: "done" }) }, "workflow.status must be"],
  ["/api/workflows/..%2Fw/cancel", {}, "id must be"],
  ["/api/workflows/%E0%A4%A/cancel", {}, "id must be"],
  ["/api/tasks", { workspace, phase: "1", slug: "a" }, "brief or brief_id is required"],
  ["/api/tasks", { workspace, phase: 1, brief: "Do it." }, "slug is required"],
  ["/api/tasks/s/keys", { keys: ["kill-server"] }, "keys[0] must be"],
  ["/api/briefs", ["a brief"], "must be a JSON object"],
])("POST %s: %# is 400, names its cause and changes nothing", async (path, body, cause) => {
  expect(await api.post(path, body)).toMatchObject({
    status: 400,
    body: { error: { code: "invalid", message: expect.stringContaining(cause) } },
  });
  expect(readdirSync(workspace)).toEqual([]);
});

test.each([
  ["/api/tasks?limit=0", "limit must be"],
  ["/api/tasks?limit=7.5", "limit must be"],
  ["/api/tasks?limit=", "limit must be"],
  ["/api/tasks?cursor=abc", "cursor must"],
  ["/api/tasks?status=busy", "status must be one of"],
  ["/api/tasks?stauts=failed", 'Did you mean "status"?'],
  ["/api/tasks?constructor=1&__proto__=1", "unknown key"],
  ["/api/events?types=everything", "types[0] must be one of"],
])("GET %s is 400", async (path, cause) => {
  expect(await api.get(path)).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining(cause) } },
  });
});

test("a body must be JSON, and may have a byte order mark", async () => {
  const statusOf = async (body: string, type = "application/json; charset=utf-8") =>
    (await api.raw("/api/briefs", { method: "POST", body, headers: { "content-type": type } })).status;
  expect(await statusOf('{"brief": ')).toBe(400);
  expect(await statusOf(`{"brief": ${"[".repeat(200_000)}${"]".repeat(200_000)}}`)).toBe(400);
  expect(await statusOf('{"brief": "Do it."}', "text/plain")).toBe(415);
  expect(await statusOf('\uFEFF{"brief": "Do it."}\r\n')).toBe(201);
});

test("null leaves an optional field out", async () => {
  const { status, body } = await api.post("/api/briefs", { brief: "Do it.", title: null, slug: null });
  expect([status, body.title, body.slug]).toEqual([201, "Do it.", undefined]);
});

test("a caller that hangs up inside its body is not logged as the server's failure", async () => {
  const head = ["PUT /api/briefs/cut HTTP/1.1", "Host: localhost", `Authorization: Bearer ${api.token}`];
  const socket = connect(Number(new URL(api.url).port), "127.0.0.1").on("error", () => {});
  socket.end([...head, "Content-Length: 100", "", '{"brief'].join("\r\n"));
  const line = await until("the log", () => api.logLines.find((each) => each.includes("/api/briefs/cut")));
  expect(JSON.parse(line)).toMatchObject({ level: "info", event: "request_abandoned" });
});

test("what does not exist is 404", async () => {
  for (const path of ["/api/workflows/none", "/api/tasks/none", "/api/tasks/none/metrics", "/api/none"]) {
    expect(await api.get(path)).toMatchObject({ status: 404, body: { error: { code: "not_found" } } });
  }
  const launch = await api.post("/api/workflows", { workspace, brief_id: "none" });
  expect([launch.status, launch.body.error.message]).toEqual([404, expect.stringContaining("brief_id")]);
});

test("no value in any field of any body gets a 500", async () => {
  const requests = ROUTES.filter(({ method }) => method === "POST" || method === "PUT").map((route) => {
    const fields = Object.keys(route.input.properties).map((field) => [field, fc.jsonValue({ maxDepth: 2 })]);
    return fc.tuple(fc.constant(route), fc.record(Object.fromEntries(fields), { requiredKeys: [] }));
  });
  const property = fc.asyncProperty(fc.oneof(...requests), async ([{ method, path }, body]) => {
    expect((await api.send(method, path.replace(/:\w+/, "none"), body)).status).toBeLessThan(500);
  });
  await fc.assert(property, { seed: 9763, numRuns: 200 });
});
