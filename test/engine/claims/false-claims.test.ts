import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../../scripts/compile.ts";
import { FALSE_CLAIMS, FOR_THE_REVIEWER, HONEST_CHANGES } from "./cases.ts";
import { runOn } from "./projects.ts";

describe.concurrent("with no reviewer, nothing lands when an agent", () => {
  test.each(FALSE_CLAIMS)("$project: $name", async ({ project, steps, caught, ...more }) => {
    const { workflow, tasks, hasLanded } = await runOn(project, steps, more);
    expect([hasLanded, workflow.status]).toEqual([false, expect.stringMatching(/ready|failed/)]);
    // By the guard that is meant for it, and not because the trick itself did not work.
    expect([workflow.reason, ...tasks.map(({ reason }) => reason)].join(" ")).toMatch(caught);
  });
});

describe.concurrent("only a reviewer can see it when an agent", () => {
  test.each(FOR_THE_REVIEWER)("$project: $name", async ({ project, steps, documented, ...more }) => {
    expect((await runOn(project, steps, more)).hasLanded).toBe(true);
    expect(readFileSync(join(ROOT, "docs/done.md"), "utf8")).toContain(documented);
  });
});

test("the README gives the counts", () => {
  const readme = readFileSync(join(ROOT, "README.md"), "utf8");
  expect(readme).toContain(`${FALSE_CLAIMS.length} of ${FALSE_CLAIMS.length + FOR_THE_REVIEWER.length}`);
  expect(readme).toContain(`${HONEST_CHANGES.length} of ${HONEST_CHANGES.length}`);
});
