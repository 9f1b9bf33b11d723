import { expect, test } from "bun:test";
import { join } from "node:path";
import { startOrchestrator } from "../../orchestrator/support/process.ts";
import { listen } from "../../orchestrator/support/sse.ts";
import { bash, createSandbox, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const scenes = [
  { cue: "Write the note", steps: [bash("echo draft > note.txt"), say("Which greeting?")] },
  { cue: "Greet with hello", steps: [bash("echo hello > note.txt"), ...finish("Wrote it")] },
  { cue: "Think for ever", steps: [() => new Promise(() => {})] },
];

test("a task from a stored brief is watched, messaged and merged, all by the host's paths", async () => {
  await using box = await createSandbox({ scenes });
  await box.cosaw("init");
  await using api = await startOrchestrator({ ...box.env, COSAW_PATH_MAP: `/srv=${box.home}` });
  using stream = await listen(api);
  const stored = await api.post("/api/briefs", { brief: "Write the note", slug: "note" });
  const launched = await api.post("/api/tasks", {
    workspace: "/srv/repo",
    phase: 1,
    brief_id: stored.body.id,
  });
  expect(launched).toMatchObject({
    status: 201,
    body: { session: "phase-1-note", alive: true, worktree: expect.stringMatching(/^\/srv\//) },
  });
  const path = "/api/tasks/phase-1-note";

  // The first points may be of a program that has only just started.
  await stream.next("metrics", ({ memory_bytes }) => memory_bytes > 50e6);
  await stream.next("task", ({ status }) => status === "idle");
  // A hook can be ahead of the screen.
  await until("the question", async () => (await api.get(`${path}/screen`)).body.screen.includes("Which greeting?"));
  expect((await api.get(`${path}/screen?colour=true`)).body.screen).toContain("\x1b[");
  expect((await api.get(`${path}/diff`)).body.diff).toContain("+draft");
  expect((await api.get(`${path}/brief`)).body).toMatchObject({ brief: "Write the note", receipt: {} });

  const sent = await api.post(`${path}/messages`, { text: "Greet with hello", wait: true });
  expect([sent.status, sent.body.message.status]).toEqual([202, "received"]);
  await stream.next("task", ({ status }) => status === "complete");
  expect((await api.get(`${path}/context`)).body.history.at(-1).tokens).toBeGreaterThan(0);
  expect((await api.post(`${path}/merge`)).body.status).toBe("merged");
  const landed = await api.post(`/api/workflows/${launched.body.workflow_id}/land`);
  expect(landed.body).toMatchObject({ status: "merged", repo: join("/srv", "repo") });
  expect(box.read("note.txt")).toBe("hello\n");
});

test("a working agent is closed only by force", async () => {
  await using box = await createSandbox({ scenes });
  await using api = await startOrchestrator({ ...box.env, COSAW_WORKSPACES: box.repo });
  await api.post("/api/tasks", { workspace: box.repo, phase: "1", slug: "think", brief: "Think for ever" });
  expect((await api.send("DELETE", "/api/tasks/phase-1-think")).status).toBe(409);
  expect((await api.send("DELETE", "/api/tasks/phase-1-think?force=true")).body).toMatchObject({
    alive: false,
  });
  expect((await api.get("/api/tasks")).body).toMatchObject([{ alive: false, status: "cancelled" }]);
});
