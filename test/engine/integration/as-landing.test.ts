import { describe, expect, test } from "bun:test";
import { mergeTask } from "../../../src/engine/integration/queue/queue.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

/** Notes the tree of each run, and whether an earlier one has left anything behind. */
const gate = sh("git rev-parse HEAD^{tree} >> ~/gated; mkdir built 2>/dev/null || echo warm >> ~/gated; test ! -e bad");
const open = (config = {}, more = {}) =>
  createWorkbench({ config: { gate, ...config }, files: { ".gitignore": "built/\n" }, ...more });
const gated = async (bench) => (await bench.shell("cat ~/gated")).split("\n");
const landedTree = (bench, ref = "main") => bench.shell(`git rev-parse ${ref}^{tree}`);

describe.concurrent("the merge that completes a workflow", () => {
  test.each([{}, { squash: true }, { record: "branch" }])(
    "is gated once, on the tree that lands: %j",
    async (config) => {
      const bench = await open(config);
      expect([(await bench.run("touch work")).status, await gated(bench)]).toEqual([
        "merged",
        [await landedTree(bench)],
      ]);
    },
  );

  test("lands a record that says what then came true", async () => {
    const bench = await open();
    await (await bench.startTask("touch work", "A brief.", { checks: [["test", "-e", "work"]] })).finish("Add work");
    await bench.land();
    const [{ task: landed }] = JSON.parse(bench.read(".cosaw/w/workflow.json")).phases;
    const [{ task: live }] = bench.store.read().phases;
    expect([landed.status, landed.merge, landed.runs]).toEqual(["merged", live.merge, live.runs]);
    expect(bench.read(".cosaw/w/reports/1-p.md")).toBe(bench.store.readDocument("reports", "1-p"));
    expect(await gated(bench)).toEqual([await landedTree(bench)]);
  });

  test("may be a batch", async () => {
    const bench = await open();
    const tasks = [await bench.startTask("touch a"), await bench.startTask("touch b")];
    for (const { session } of tasks) bench.store.apply({ type: "task_queued", session, report: { summary: "Do it" } });
    await mergeTask(bench.runtime, tasks[0].session);
    for (const task of tasks) await task.close();
    expect([(await bench.land()).status, await gated(bench)]).toEqual(["merged", [await landedTree(bench)]]);
  });

  test("is gated once for a workflow that is held for review", async () => {
    const bench = await open({}, { review: true });
    const { status, branch } = await bench.run("touch work");
    expect([status, await gated(bench)]).toEqual(["ready", [await landedTree(bench, branch)]]);
  });

  test("leaves the checks what the gate built", async () => {
    const bench = await open();
    await (await bench.startTask("touch work", "A brief.", { checks: [sh("test -e built -a -e work")] })).finish();
    expect((await bench.land()).status).toBe("merged");
  });

  test.each([
    ["the target moves", (bench) => bench.shell("touch theirs; git add theirs; git commit -qm Meanwhile")],
    ["the record has more to say", (bench) => bench.store.note("phase-1-p", { kept: "A file was kept." })],
    ["a message comes", (bench) => bench.runtime.bus.send({ from: "user", to: "main", kind: "status", text: "Hi" })],
  ])("is gated again if %s", async (_, change) => {
    const bench = await open();
    await (await bench.startTask("touch work")).finish();
    await change(bench);
    await bench.land();
    expect(await gated(bench)).toEqual([expect.any(String), await landedTree(bench)]);
  });

  test("goes back to its agent if it is red", async () => {
    const bench = await open();
    const { status, attempts } = await (await bench.startTask("touch bad")).finish();
    expect([status, attempts, await bench.shell("git rev-list --count main cosaw/w/integration")]).toEqual([
      "running",
      2,
      "1",
    ]);
  });

  test("gets a warm gate while a reviewer has yet to read it", async () => {
    const bench = await open({ review: "workflow" });
    await (await bench.startTask("touch work")).finish();
    expect(await gated(bench)).toEqual([await landedTree(bench, "cosaw/w/integration")]);
  });
});
