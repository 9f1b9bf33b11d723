import { describe, expect, test } from "bun:test";
import { bash, cosawTool, createSandbox, FINISH_UNCHANGED, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const at = (tokens, reply) => ({ ...reply, tokens });
const plan = [{ phase: 1, slug: "a", brief: "the brief" }];

describe.concurrent("the context ladder", () => {
  test("at the default thresholds: a warning for each soft one, one compaction, then a migration with the handoff and the diff", async () => {
    let nudges = 0;
    await using box = await createSandbox({
      scenes: [
        {
          cue: "Its handoff:\n\nHalf is done.",
          steps: [bash("echo second >> work.txt"), ...finish("Finish")],
        },
        {
          cue: "context is nearly full",
          steps: [
            at(520_000, cosawTool("report_handoff", { notes: "Half is done." })),
            at(521_000, say("Handed over.")),
          ],
        },
        {
          cue: "not reported complete",
          steps: [() => at([360_000, 510_000, 515_000][nudges++], say("Pausing."))],
        },
        {
          cue: "## Brief\n\nthe brief",
          steps: [bash("echo first > work.txt"), at(310_000, say("Pausing."))],
        },
        { cue: "Carry on.", steps: [at(515_000, say("Pausing."))] },
      ],
    });
    const { id } = await box.startPlan(plan);
    await until("a compaction", async () =>
      (await box.attempt(["context-status", "phase-1-a"])).stdout.includes('"compactions": 1'),
    );
    await box.cosaw("task-send", "phase-1-a", "Carry on.");
    await box.taskBecomes("phase-1-a", "merged");
    const workflow = await box.cosaw("workflow-wait", id);

    const ladder = (await box.events(id)).filter(({ type }) =>
      ["context_warning", "compact", "ask_handoff", "migration"].includes(type),
    );
    expect(ladder.map(({ type }) => type)).toEqual([
      "context_warning",
      "context_warning",
      "compact",
      "ask_handoff",
      "migration",
    ]);
    expect(box.read("work.txt")).toBe("first\nsecond\n");
    expect(box.read(`.cosaw/${id}/handoffs/phase-1-a-1.md`)).toBe("Half is done.");
    expect([box.timesTold("+first", "Its handoff"), box.timesTold("the brief\n", "Its handoff")]).toEqual([1, 1]);
    const history = await box.cosaw("context-history", "phase-1-a");
    expect(history).toContainEqual({ at: expect.any(String), tokens: 360_000, delta: 50_000 });
    expect(history.flatMap(({ mark }) => mark ?? [])).toEqual(["compaction", "migration"]);
    expect(workflow.cost_usd).toBeGreaterThan(1);
  });

  test("thresholds are scaled to a small window, change live, and never disturb a working agent", async () => {
    await using box = await createSandbox({
      env: { CLAUDE_CODE_DISABLE_1M_CONTEXT: "1" },
      scenes: [
        {
          cue: "the brief",
          steps: [at(95_000, bash("until [ -e ~/go ]; do sleep 0.05; done")), at(96_000, say("Pausing."))],
        },
      ],
    });
    const task = await box.cosaw("task-launch", ".", "1", "a", "the brief");
    const status = await until("a reading", async () => {
      const seen = await box.cosaw("context-status", task.session);
      return seen.source === "statusline" && seen.tokens > 0 && seen;
    });
    expect(status).toMatchObject({
      tokens: 95_000,
      window: 200_000,
      level: "soft",
      thresholds: { soft: [90_000, 105_000], compact: 150_000 },
    });

    await box.cosaw("context-thresholds", "set", "--soft=10000", "--compact=20000", "--migrate=140000");
    expect([
      (await box.cosaw("context-status", task.session)).level,
      await box.events(task.workflow_id, "compact"),
    ]).toEqual(["compact", []]);
    await Bun.write(`${box.home}/go`, "");
    await until("a compaction", async () => (await box.cosaw("context-status", task.session)).compactions === 1);

    for (const bad of ["--compact=5000", "--migrate=1", "--soft=3,2", "--soft=-1", "--compact=1.5", "--compact=lots"]) {
      expect((await box.attempt(["context-thresholds", "set", bad])).code).toBe(1);
    }
    expect(await box.cosaw("context-thresholds")).toEqual({
      soft: [10_000],
      compact: 20_000,
      migrate: 140_000,
    });
  });

  test("an agent that gives no handoff is flagged", async () => {
    await using box = await createSandbox({ script: () => at(510_000, say("No.")) });
    expect(await box.runPlan(plan)).toMatchObject({
      status: "needs_input",
      reason: expect.stringContaining("it gave no handoff"),
    });
  });

  test("the main session migrates itself, and its successor finishes the plan", async () => {
    await using box = await createSandbox({
      scenes: [
        {
          cue: "Its handoff:\n\nPhase 2 remains.",
          steps: [cosawTool("phase_add", { phase: "2", slug: "b", brief: "A task." }), say("Planned.")],
        },
        {
          cue: "# Plan this goal",
          steps: [
            cosawTool("phase_add", { phase: "1", slug: "a", brief: "A task." }),
            cosawTool("session_migrate", { notes: "Phase 2 remains." }),
            say("Bye."),
          ],
        },
        { cue: "## Brief\n\nA task.", steps: FINISH_UNCHANGED },
      ],
    });
    const workflow = await box.cosaw("run", "a goal");
    expect(workflow.phases.map(({ status }) => status)).toEqual(["merged", "merged"]);
    expect(await box.cosaw("context-status", workflow.main_session)).toMatchObject({ migrations: 1 });
  });
});
