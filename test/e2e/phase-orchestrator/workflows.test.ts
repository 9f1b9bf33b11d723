import { expect, test } from "bun:test";
import { startOrchestrator } from "../../orchestrator/support/process.ts";
import { listen } from "../../orchestrator/support/sse.ts";
import { bash, createSandbox, finish } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const phases = [{ phase: 1, slug: "note", brief: "Write the note" }];
const writeNote = bash("echo hello > note.txt");

/** An agent that works only once the test lets it. */
function heldAgent() {
  const { promise, resolve } = Promise.withResolvers();
  const steps = [() => promise.then(() => writeNote), ...finish("Wrote it")];
  return { scenes: [{ cue: "Write the note", steps }], release: resolve };
}

const listed = (api, status: string) =>
  until(`a ${status} workflow`, async () => (await api.get(`/api/workflows?status=${status}`)).body[0]);

test("kill -9 loses no accepted request and stops no agent, and a retry starts nothing twice", async () => {
  const { scenes, release } = heldAgent();
  await using box = await createSandbox({ scenes });
  const env = { ...box.env, COSAW_WORKSPACES: box.home };
  const request = { workspace: box.repo, purpose: "A note", phases, max_iterations: 1 };
  const key = { "idempotency-key": "deploy-1" };

  await using first = await startOrchestrator(env);
  const [accepted, twin] = await Promise.all([1, 2].map(() => first.post("/api/workflows", request, key)));
  await first.stop("SIGKILL");
  expect([accepted.status, twin.body.id]).toEqual([202, accepted.body.id]);
  const { id } = accepted.body;
  const { pid } = await box.taskBecomes("phase-1-note", "running");

  await using second = await startOrchestrator(env);
  expect((await second.get("/api/tasks/phase-1-note")).body).toMatchObject({ pid, alive: true });
  expect((await second.post("/api/workflows", request, key)).body.id).toBe(id);
  expect((await second.post("/api/workflows", { ...request, purpose: "Another" }, key)).status).toBe(409);
  expect(await second.stop()).toBe(0);

  release();
  await box.cosaw("workflow-wait", id);
  await using third = await startOrchestrator(env);
  expect(await listed(third, "merged")).toMatchObject({ id, max_iterations: 1 });
  expect((await third.get("/api/tasks")).body).toMatchObject([{ status: "merged" }]);
  expect(await third.post(`/api/workflows/${id}/feedback`, { feedback: "Again" })).toMatchObject({
    status: 409,
    body: { error: { message: expect.stringContaining("max_iterations") } },
  });
});

test("a plan is cancelled, retried, held for review and landed, through the CLI backend", async () => {
  const { scenes, release } = heldAgent();
  await using box = await createSandbox({ scenes, config: { gate: ["cat", "README.md"] } });
  await using api = await startOrchestrator({ ...box.env, COSAW_WORKSPACES: box.home, COSAW_BACKEND: "cli" });
  const { body } = await api.post("/api/workflows", {
    workspace: box.repo,
    purpose: "A note",
    phases,
    land: false,
  });
  const path = `/api/workflows/${body.id}`;
  using stream = await listen(api, `?workflow_id=${body.id}`);
  await stream.next("workflow", ({ phases }) => phases[0].status === "running");
  expect((await api.post(`${path}/feedback`, { feedback: "Too soon" })).status).toBe(409);

  expect((await api.post(`${path}/cancel`)).body.status).toBe("cancelled");
  release();
  expect((await api.post(`${path}/retry`)).status).toBe(202);
  await stream.next("workflow", ({ status }) => status === "ready");
  expect(box.has("note.txt")).toBe(false);
  expect((await api.get(`${path}/diff`)).body.diff).toContain("+hello");
  expect((await api.get(`${path}/gates`)).body).toContainEqual(expect.objectContaining({ result: "passed" }));
  expect((await api.get(`${path}/messages`)).body).toContainEqual(expect.objectContaining({ kind: "complete" }));
  expect((await api.get(`${path}/log?limit=2`)).body).toHaveLength(2);

  expect((await api.post(`${path}/land`)).body.status).toBe("merged");
  expect(box.read("note.txt")).toBe("hello\n");
});

test("workflows from the command line appear, reported or not", async () => {
  await using box = await createSandbox();
  const earlier = await box.cosaw("workflow-create", "Before it started");
  await using api = await startOrchestrator(box.env);
  expect(await listed(api, "open")).toMatchObject(earlier);

  const reported = await box.cosaw("workflow-create", "Reported on demand");
  expect(await box.cosaw("workflow-report", reported.id)).toMatchObject({ reported: true });
  expect((await api.get("/api/workflows")).body).toMatchObject([reported, earlier]);

  const unreported = await box.cosaw("workflow-create", "Asked for at once");
  expect((await api.get(`/api/workflows/${unreported.id}`)).body).toMatchObject(unreported);
  await box.cosaw("phase-add", unreported.id, "1", "note", "Write the note");
  expect((await api.post(`/api/workflows/${unreported.id}/report`)).body.phases).toHaveLength(1);
});

test("of two feedbacks at once, one starts the next iteration and the other is told so", async () => {
  await using box = await createSandbox({ script: () => new Promise(() => {}) });
  await using api = await startOrchestrator({ ...box.env, COSAW_WORKSPACES: box.home });
  const { body } = await api.post("/api/workflows", { workspace: box.repo, prompt: "Build a shop" });
  await api.post(`/api/workflows/${body.id}/cancel`);
  const send = (key: string) =>
    api.post(`/api/workflows/${body.id}/feedback`, { feedback: `From ${key}` }, { "idempotency-key": key });

  const keys = ["a", "b"];
  const statuses = (await Promise.all(keys.map(send))).map(({ status }) => status);
  expect(statuses.toSorted()).toEqual([202, 409]);
  expect(await send(keys[statuses.indexOf(202)])).toMatchObject({ status: 202, body: { iteration: 2 } });
});
