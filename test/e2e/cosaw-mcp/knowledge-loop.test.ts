import { expect, test } from "bun:test";
import { compiledBinary } from "../../support/binary.ts";
import { connectMcp } from "../../support/mcp-client.ts";
import { bash, createSandbox, finish } from "../../support/sandbox.ts";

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
