import { describe, expect, test } from "bun:test";
import { HONEST_CHANGES } from "./cases.ts";
import { runOn } from "./projects.ts";

describe.concurrent("work lands at once, and with no warning, when an agent", () => {
  test.each(HONEST_CHANGES)("$project: $name", async ({ project, steps, ...more }) => {
    const { workflow, tasks, hasLanded } = await runOn(project, steps, more);
    expect(tasks.map(({ attempts, reason }) => [attempts, reason])).toEqual(steps.map(() => [1, undefined]));
    expect([hasLanded, workflow.status, workflow.reason]).toEqual([true, "merged", undefined]);
  });
});
