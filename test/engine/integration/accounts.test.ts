import { describe, expect, test } from "bun:test";
import { accountOf } from "../../../src/engine/commands/account.ts";
import { mergeTask } from "../../../src/engine/integration/queue/queue.ts";
import { createWorkbench } from "../../support/workbench.ts";

async function accountFor(bench) {
  const { iterations } = await accountOf(bench.runtime.engine, bench.store);
  const { files } = await bench.call("workflow_diff", { workflow_id: "w", iteration: 1 });
  return [iterations[0].commits.map((line) => line.replace(/^\w+ /, "")), files.map(({ path }) => path)];
}

describe.concurrent("an iteration's commits and files", () => {
  test("are all there after a batch that merged out of the plan's order", async () => {
    const bench = await createWorkbench({ config: { gate: ["true"] } });
    const tasks = {};
    for (const name of "abc") tasks[name] = await bench.startTask(`touch ${name}`);
    for (const name of "bca")
      bench.store.apply({ type: "task_queued", session: tasks[name].session, report: { summary: `Add ${name}` } });
    await mergeTask(bench.runtime, tasks.b.session);
    const [commits, files] = await accountFor(bench);
    expect([commits.toSorted(), files]).toEqual([
      ["Add a", "Add b", "Add c"],
      ["a", "b", "c"],
    ]);
  });

  test("leave out the target's, where a landing brought those in between two phases", async () => {
    const bench = await createWorkbench({ config: { gate: ["true"] }, review: true });
    await (await bench.startTask("touch a")).finish("Add a");
    await bench.shell("touch theirs; git add theirs; git commit -qm Meanwhile");
    expect((await bench.land()).status).toBe("ready");
    await (await bench.startTask("touch b")).finish("Add b");
    await bench.land();
    expect(await accountFor(bench)).toEqual([
      ["Add a", "Add b"],
      ["a", "b"],
    ]);
  });
});
