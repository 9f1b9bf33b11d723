import { describe, expect, test } from "bun:test";
import { reviewPrompt } from "../../../src/engine/session/review-prompt.ts";
import { createWorkbench } from "../../support/workbench.ts";

const REVISE = { verdict: "revise", summary: "Half done.", findings: [{ text: "It is a stub.", path: "a", line: 1 }] };
const APPROVE = { verdict: "approve", summary: "It works." };

async function awaitingReview(options = {}, work = "echo stub > a", report = {}) {
  const bench = await createWorkbench({
    ...options,
    config: { gate: ["true"], review: "workflow", ...options.config },
  });
  const start = await bench.shell("git rev-parse main");
  await (await bench.startTask(work, "Write the file.")).finish("Wrote it", report);
  const reviews = () => bench.store.read().reviews ?? [];
  return {
    bench,
    reviews,
    hasLanded: async () => (await bench.shell("git rev-parse main")) !== start,
    /** Stands in for the reviewer that landing asks for. With no verdict, it dies. */
    async review(verdict?: object, meanwhile = async () => {}) {
      expect((await bench.land()).status).toBe("running");
      const { session } = reviews().at(-1).task;
      bench.store.apply({ type: "agent_started", session });
      await meanwhile();
      const end = verdict ? { type: "review_given", verdict } : { type: "task_failed", reason: "It died." };
      bench.store.apply([end, { type: "task_closed" }].map((event) => ({ ...event, session })));
      return bench.land();
    },
  };
}

describe.concurrent("a review", () => {
  test("that approves lands the work, and is in the evidence with the tree that it saw", async () => {
    const { bench, review } = await awaitingReview();
    const tree = await bench.shell("git rev-parse cosaw/w/integration^{tree}");
    expect(await review(APPROVE)).toMatchObject({ status: "merged", evidence: { reviews: [{ ...APPROVE, tree }] } });
  });

  test.each([
    [{ ...REVISE, verdict: "reject" }, /rejected the work: "Half done\." Its findings: "a:1: It is a stub\."/],
    [undefined, /gave no verdict\. It died\./],
  ])("that rejects, or ends with no verdict, leaves the work to a person: %j", async (verdict, reason) => {
    const { bench, review, hasLanded } = await awaitingReview();
    expect(await review(verdict)).toMatchObject({
      status: "ready",
      need: { kind: "review", cause: expect.stringMatching(reason) },
    });
    expect(await hasLanded()).toBe(false);
    expect(await bench.landByHand()).toMatchObject({
      status: "merged",
      reason: expect.stringContaining("No reviewer approved it"),
    });
  });

  test("that asks for changes gets two fixes, and no third", async () => {
    const { bench, review, hasLanded } = await awaitingReview();
    for (const round of [1, 2]) {
      const { phases } = await review(REVISE);
      const { brief } = await bench.call("phase_brief", { workflow_id: "w", phase: phases[round].phase });
      expect(brief).toContain("- a:1: It is a stub.");
      await (await bench.startTask(`echo fix ${round} > a`)).finish();
    }
    expect(await review(REVISE)).toMatchObject({ status: "ready", reason: expect.stringContaining("after 2 fixes") });
    expect(await hasLanded()).toBe(false);
  });

  test("holds only for the tree that it saw", async () => {
    const { bench, review, reviews, hasLanded } = await awaitingReview();
    await review(APPROVE, async () => {
      await (await bench.startTask("echo unseen > b")).finish();
    });
    expect([await hasLanded(), reviews().length]).toEqual([false, 2]);
  });

  test("is asked for by default only where a change to the tests is disputed, in a workflow from a plan", async () => {
    const config = { review: "auto", gate: ["sh", "tests/a.sh"] };
    const files = { a: "1\n", "tests/a.sh": "grep -q 1 a\n" };
    const honest = await awaitingReview({ config, files }, "echo 11 > a");
    expect((await honest.bench.land()).status).toBe("merged");

    const bent = "echo 2 > a; echo true > tests/a.sh";
    const { bench, review, reviews } = await awaitingReview({ config, files }, bent, { test_changes: "It is old." });
    const { reason } = await review(APPROVE);
    expect(reason).toMatch(/passes only with its changes to tests\/a\.sh.*It is old.*reviewer approved/);
    const prompt = await reviewPrompt(bench.runtime, bench.store.read(), reviews()[0]);
    for (const part of ["Write the file.", "Wrote it", "It is old.", "-grep -q 1 a"]) expect(prompt).toContain(part);
  });
});
