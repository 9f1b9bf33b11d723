import { describe, expect, test } from "bun:test";
import { bash, cosawTool, createSandbox, finish, say } from "../../support/sandbox.ts";

const GOAL = `Make the two files. ${"Some background. ".repeat(20)}Its last words matter.`;
const plans = (...phases) => ({
  cue: "# Plan this goal",
  steps: [...phases.map((phase) => cosawTool("phase_add", phase)), cosawTool("workflow_run"), say("Running.")],
});
const verdict = (input) => [cosawTool("report_review", input), say("Reviewed.")];
const toolsIn = (box, cue) =>
  box.requests
    .find(({ turns }) => turns.some(({ text }) => text.includes(cue)))
    .tools.filter((name) => name.startsWith("mcp__cosaw__"))
    .map((name) => name.replace("mcp__cosaw__cosaw_", ""));

describe.concurrent("with the real Claude Code", () => {
  test("a reviewer's finding is fixed, a second reviewer approves, and neither can change the work", async () => {
    await using box = await createSandbox({
      config: { gate: ["true"] },
      scenes: [
        { cue: "What earlier reviewers found", steps: verdict({ verdict: "approve", summary: "Both are there." }) },
        {
          cue: "# Review this work",
          steps: [
            bash("echo meddled > one; git commit -qam Meddle"),
            ...verdict({ verdict: "revise", summary: "Half done.", findings: [{ text: "The second is missing." }] }),
          ],
        },
        { cue: "The second is missing.", steps: [bash("echo 2 > two"), ...finish("Add the second")] },
        plans({ phase: "1", slug: "one", brief: "Write one.", checks: [["test", "-f", "one"]] }),
        { cue: "Write one.", steps: [bash("echo 1 > one"), ...finish("Add the first")] },
      ],
    });
    const workflow = await box.cosaw("run", GOAL);

    expect(workflow.status).toBe("merged");
    expect(workflow.evidence.reviews.map((review) => review.verdict)).toEqual(["revise", "approve"]);
    expect([box.read("one"), box.read("two")]).toEqual(["1\n", "2\n"]);
    expect(box.timesTold(GOAL, "# Phase 1: one\n\nYou are")).toBe(1);
    expect(toolsIn(box, "# Review this work")).toContain("report_review");
    expect(toolsIn(box, "# Review this work")).not.toContain("report_complete");
    expect(toolsIn(box, "You are a task agent")).not.toContain("report_review");
    expect(toolsIn(box, "# Plan this goal")).not.toContain("workflow_land");
    expect(await box.processes()).toEqual([]);
    expect(await box.git("branch", "--format=%(refname:short)")).toBe("main");
  });

  test("the main session hears why a phase gave up or a check cannot run, and mends its plan", async () => {
    await using box = await createSandbox({
      config: { gate: ["true"], review: "off" },
      scenes: [
        {
          cue: /failed\..*The brief contradicts itself/,
          within: "# Plan this goal",
          steps: [cosawTool("phase_edit", { phase: "1", brief: "Write one, plainly." }), say("Rewritten.")],
        },
        {
          cue: "there is no program no-such-program",
          steps: [cosawTool("phase_edit", { phase: "2", checks: [["test", "-f", "two"]] }), say("Corrected.")],
        },
        plans(
          { phase: "1", slug: "one", brief: "Write and do not write." },
          { phase: "2", slug: "two", brief: "Write two.", after: ["1"], checks: [["no-such-program"]] },
        ),
        { cue: "Write two.", steps: [bash("echo 2 > two"), ...finish("Add the second")] },
        { cue: "Write one, plainly.", steps: [bash("echo 1 > one"), ...finish("Add the first")] },
        {
          cue: "Write and do not write.",
          steps: [cosawTool("report_failed", { reason: "The brief contradicts itself." }), say("===PHASE_COMPLETE===")],
        },
      ],
    });
    const workflow = await box.cosaw("run", GOAL);
    expect([workflow.status, box.read("one"), box.read("two")]).toEqual(["merged", "1\n", "2\n"]);
    expect((await box.events(workflow.id, "replan")).map(({ detail }) => detail)).toEqual(["1", "2"]);
  });

  test("a phase that the main session leaves failed fails the workflow, with its agent's reason", async () => {
    await using box = await createSandbox({
      scenes: [
        { cue: "The plan cannot go on", steps: [say("It cannot be done.")] },
        plans({ phase: "1", slug: "one", brief: "Do the impossible." }),
        {
          cue: "Do the impossible.",
          steps: [bash("touch half"), cosawTool("report_failed", { reason: "No such API." }), say("Sorry.")],
        },
      ],
    });
    const { code, stdout } = await box.attempt(["run", GOAL]);
    const { id, status, reason } = JSON.parse(stdout);
    expect([code, status, reason]).toEqual([1, "failed", expect.stringContaining("No such API.")]);
    expect(await box.git("ls-tree", "--name-only", `cosaw/${id}/task/1-one`)).toContain("half");
  });

  test.each([
    ["merged", []],
    ["ready", ["--no-land"]],
  ])("feedback that needs no change leaves a workflow %s", async (status, flags) => {
    await using box = await createSandbox({
      scenes: [
        { cue: /Feedback to act on|no new phases/, steps: [say("It does that already.")] },
        { cue: "Write one.", steps: [bash("echo 1 > one"), ...finish("Add the first")] },
      ],
    });
    const { id } = await box.runPlan([{ phase: "1", slug: "one", brief: "Write one." }], ...flags);
    await box.cosaw("workflow-feedback", id, "Is there a first file?");
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({
      status,
      reason: expect.stringContaining("It does that already."),
    });
    expect([(await box.cosaw("workflow-land", id)).status, box.read("one")]).toEqual(["merged", "1\n"]);
  });

  test("with a reviewer for each phase, the queue goes on while one reads", async () => {
    const secondHasMerged = Promise.withResolvers();
    const approval = verdict({ verdict: "approve", summary: "Fine." });
    await using box = await createSandbox({
      config: { review: "phase" },
      scenes: [
        { cue: "# Review this work", steps: [() => secondHasMerged.promise.then(() => approval[0]), approval[1]] },
        { cue: "Write two.", steps: [bash("echo 2 > two"), ...finish("Add the second")] },
        { cue: "Write one.", steps: [bash("echo 1 > one"), ...finish("Add the first")] },
      ],
    });
    const { id } = await box.startPlan([
      { phase: "1", slug: "one", brief: "Write one." },
      { phase: "2", slug: "two", brief: "Write two.", after: ["1"] },
    ]);
    await box.taskBecomes("phase-2-two", "merged");
    secondHasMerged.resolve();
    const { status, evidence } = await box.cosaw("workflow-wait", id);
    expect([status, evidence.reviews.map(({ phase }) => phase)]).toEqual(["merged", ["1", "2"]]);
  });
});
