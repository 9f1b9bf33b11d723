import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { serveApi } from "../../orchestrator/support/api.ts";
import { aTask, aWorkflow } from "../../orchestrator/support/records.ts";
import { createSandbox } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const asking = { status: "needs_input", reason: "It asks.", alive: true };

test("what the engine reported and then took back is cancelled, and another host's workflow is left alone", async () => {
  await using box = await createSandbox({ claude: "none" });
  const kept = await box.cosaw("workflow-create", "Its only task was taken back");
  const phases = [{ phase: "1", slug: "work", after: [], status: "starting", session: "first", iteration: 1 }];
  {
    await using before = await serveApi(box.env);
    await before.report(aWorkflow("elsewhere"), [aTask("remote", "elsewhere", asking)]);
    await before.report(aWorkflow("ghost", { repo: box.repo, phases }), [aTask("first", "ghost", asking)]);
    await before.report(kept, [aTask("added", kept.id, asking)]);
  }
  await box.cosaw("phase-add", kept.id, "1", "note", "Write the note");

  await using api = await serveApi(box.env);
  await api.orchestrator.mirror.refresh();
  const listed = async (status: string) => (await api.get(`/api/workflows?status=${status}`)).body;
  expect(await until("the search", async () => (await listed("cancelled"))[0])).toMatchObject({
    id: "ghost",
    reason: expect.stringContaining("has no record of it"),
    phases: [{ status: "cancelled" }],
  });
  expect((await api.get("/api/tasks")).body.map(({ session, status, alive }) => [session, status, alive])).toEqual([
    ["remote", "needs_input", true],
    ["first", "cancelled", false],
    ["added", "cancelled", false],
  ]);
  expect((await api.get("/api/workflows/elsewhere")).body.status).toBe("running");
  expect(await listed("open")).toMatchObject([{ id: kept.id }]);
});

test("when a repo goes, its unfinished workflow fails until it is back, and an ended one is remembered", async () => {
  await using box = await createSandbox({ claude: "none" });
  const unfinished = await box.cosaw("workflow-create", "Unfinished");
  const ended = await box.cosaw("workflow-cancel", (await box.cosaw("workflow-create", "Ended")).id);
  await using api = await serveApi({ ...box.env, COSAW_PATH_MAP: `/srv=${box.home}` });
  const shown = async ({ id }) => (await api.get(`/api/workflows/${id}`)).body;
  await api.orchestrator.mirror.refresh();

  renameSync(box.repo, `${box.repo}-moved`);
  expect(await shown(unfinished)).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("Its repo, /srv/repo, is gone"),
  });
  expect(await shown(ended)).toMatchObject({ ...ended, repo: "/srv/repo" });
  expect((await api.post(`/api/workflows/${unfinished.id}/retry`)).body.error.message).toStartWith("/srv/repo ");

  renameSync(`${box.repo}-moved`, box.repo);
  expect((await shown(unfinished)).status).toBe("open");
});
