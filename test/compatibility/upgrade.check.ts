import { expect, test } from "bun:test";
import { copyFileSync, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/host/program.ts";
import { bash, createSandbox, finish, writeFiles } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";

/**
 * Replaces a released cosaw-mcp with today's under a working agent. It needs that release's binary, so it is run by hand:
 * COSAW_RELEASED_BIN=<path> bun test ./test/compatibility/upgrade.check.ts
 */

test("a run that an earlier release began lands after the binary is replaced in place", async () => {
  const released = process.env.COSAW_RELEASED_BIN;
  if (!released) throw new Error("Set COSAW_RELEASED_BIN to the cosaw-mcp of an earlier release.");
  const installed = join(scratchFolder("bin"), "cosaw-mcp");
  copyFileSync(released, installed);
  const wait = bash("echo one > one; touch ~/working; until [ -e ~/upgraded ]; do sleep 0.05; done");
  await using box = await createSandbox({
    env: { COSAW_MCP_BIN: installed },
    config: { gate: ["test", "-e", "one"] },
    scenes: [
      { cue: "The first brief", steps: [wait, bash("true"), bash("echo more >> one"), ...finish("Add one")] },
      { cue: "The second brief", steps: [bash("cat one > two"), ...finish("Add two")] },
    ],
  });
  const cosaw = async (...args) =>
    JSON.parse((await run([installed, ...args], { cwd: box.repo, env: box.env })).stdout);
  const plan = box.planFile([
    { phase: 1, slug: "a", brief: "The first brief" },
    { phase: 2, slug: "b", brief: "The second brief", after: ["1"] },
  ]);
  const { id } = await cosaw("run", "--plan", plan, "--detach");
  await until("the agent to be at work", () => existsSync(join(box.home, "working")));
  await cosaw("task-send", "phase-1-a", "SENT BEFORE");

  copyFileSync(box.binary, `${installed}.new`);
  renameSync(`${installed}.new`, installed);
  writeFiles(box.home, { upgraded: "" });

  // No command runs meanwhile, so it is the agent's own hooks that must bring in the new supervisor.
  await until("the work to land", () => box.has("two"));
  expect(await cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
  expect(box.read("two")).toBe("one\nmore\n");
  expect(["The first brief", "SENT BEFORE"].map((text) => box.timesTold(text, "SENT BEFORE"))).toEqual([1, 1]);
  expect(await box.events(id, "restart")).toEqual([]);
});
