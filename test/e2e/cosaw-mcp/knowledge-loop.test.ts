import { expect, test } from "bun:test";
import { WITHOUT_MODEL } from "../../../src/knowledge/model/embedder.ts";
import { hasKnowledge, openKnowledge } from "../../../src/knowledge/open.ts";
import { compiledBinary } from "../../support/binary.ts";
import { withModel } from "../../support/knowledge.ts";
import { connectMcp } from "../../support/mcp-client.ts";
import { bash, createSandbox, finish, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const LESSON = "Database migrations must be numbered, or the schema loader skips them silently.";
const plan = (slug, what) => [{ phase: 1, slug, brief: `Add a database migration for the ${what} schema.` }];

test("a merged lesson reaches the next brief, shows in its record, and is credited by the gate", async () => {
  await using box = await createSandbox({
    config: { gate: ["true"] },
    scenes: [
      {
        cue: "for the users schema.\n",
        steps: [bash("touch users"), ...finish("Add the users migration", { lessons: [LESSON] })],
      },
      { cue: "# Phase 1", steps: [bash("touch $COSAW_SESSION"), ...finish("Add a migration")] },
    ],
  });
  await box.runPlan(plan("users", "users"));
  const { id } = await box.runPlan(plan("orders", "orders"));

  expect(box.timesTold(LESSON, "for the orders schema")).toBe(1);
  expect(box.read(`.cosaw/${id}/knowledge/1-orders.md`)).toContain(LESSON);
  await using cosmix = await connectMcp(
    [await compiledBinary("cosmix-mcp"), "--local"],
    { ...box.env, COSMIX_MODEL: "off" },
    box.repo,
  );
  const [skill] = JSON.parse((await cosmix.call("skills_list")).text).skills;
  // Once when it was learned, and once when it was given to a task that passed.
  expect([skill.use_count, skill.confidence > 0.5]).toEqual([2, true]);
  expect(box.has("CLAUDE.md")).toBe(false);

  await box.configure({ knowledge: false });
  await box.runPlan(plan("items", "items"));
  expect(box.timesTold(LESSON, "for the items schema")).toBe(0);
});

test("a workflow indexes its repo while the worktree is set up, and the brief cites a page by its meaning", async () => {
  const brief = "Get my broken car repaired at the garage.";
  await using box = await createSandbox({
    env: { ...(await withModel()), COSAW_AUTO_INDEX: undefined },
    config: { setup: ["sh", "-c", 'until [ -e "$HOME/go" ]; do sleep 0.1; done'] },
    files: {
      "docs/cars.rst":
        "Vehicles\n========\n\nTo have a damaged automobile fixed, bring it to a mechanic's auto shop.\n",
    },
    scenes: [{ cue: brief, steps: [bash("touch repaired"), ...finish("Repair it")] }],
  });
  const { id } = await box.startPlan([{ phase: 1, slug: "car", brief }]);
  await until("the store", () => hasKnowledge(box.env));
  const { tasks } = openKnowledge(box.env, WITHOUT_MODEL).backend;
  await until("the vectors", () => {
    const sections = tasks.nearness({ repo: box.repo, text: brief, keywords: [] });
    return sections.length > 0 && sections.every(({ cosines }) => cosines);
  });
  writeFiles(box.home, { go: "" });

  expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
  expect(box.timesTold("docs/cars.rst:1 (Vehicles)", brief)).toBe(1);
  expect(await box.events(id, "knowledge_error")).toEqual([]);
  await until("every process to end", async () => (await box.processes()).length === 0);
});

test("a launch does not wait for a model that never arrives, and its indexer ends with the workflow", async () => {
  const asked = Promise.withResolvers();
  // A byte now and then, or the download would be given up as stalled.
  const trickle = () => {
    asked.resolve();
    let timer: Timer;
    const start = (controller) => {
      timer = setInterval(() => controller.enqueue(Uint8Array.of(0)), 1000);
    };
    return new Response(new ReadableStream({ start, cancel: () => clearInterval(timer) }));
  };
  const hub = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: trickle });
  using _hub = { [Symbol.dispose]: () => void hub.stop(true) };
  await using box = await createSandbox({ env: { HF_ENDPOINT: hub.url.origin, COSAW_AUTO_INDEX: undefined } });
  const task = await box.cosaw("task-launch", box.repo, "1", "wait", "Wait for the sample.");
  await asked.promise;
  expect(await box.cosaw("task-brief", task.session)).toHaveProperty("receipt");
  expect(await box.events(task.workflow_id, "knowledge_error")).toEqual([]);

  await box.cosaw("workflow-cancel", task.workflow_id);
  await until("every process to end", async () => (await box.processes()).length === 0);
});
