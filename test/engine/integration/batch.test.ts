import { describe, expect, test } from "bun:test";
import { readGateRuns } from "../../../src/engine/integration/queue/gate-runs.ts";
import { mergeTask } from "../../../src/engine/integration/queue/queue.ts";
import { mergeQueueOf } from "../../../src/engine/model/phases.ts";
import { createWorkbench } from "../../support/workbench.ts";

const gate = ["sh", "-c", "test ! -e broken && ! { test -e salt && test -e water; }"];

/** Each line is one task's work, or that with its phase's terms. They are all in the queue before it moves. */
async function queued(lines, config = {}, files = {}) {
  const bench = await createWorkbench({ config: { gate, ...config }, files });
  const tasks = [];
  for (const [line, terms] of lines.map((each) => [each].flat()))
    tasks.push(await bench.startTask(line, "A brief.", terms));
  for (const { session } of tasks) bench.store.apply({ type: "task_queued", session, report: { summary: "Do it" } });
  async function drain() {
    for (let [head] = mergeQueueOf(bench.store.read()); head; [head] = mergeQueueOf(bench.store.read()))
      await mergeTask(bench.runtime, head.session);
    return tasks.map((task) => `${task.view().status} ${task.view().attempts}`);
  }
  const runs = () =>
    readGateRuns(bench.store, 99).filter(({ result, subject }) => result !== "cached" && !/, (?!for )/.test(subject))
      .length;
  return { bench, tasks, drain, runs };
}

const [MERGED, SENT_BACK] = ["merged 1", "running 2"];

describe.concurrent("tasks that wait together", () => {
  test.each([false, true])("share one gate run, with squash %p", async (squash) => {
    const { bench, drain, runs } = await queued(["touch a", "touch b", "touch c", "touch d"], { squash });
    expect([await drain(), runs()]).toEqual([Array(4).fill(MERGED), 1]);
    const tree = await bench.shell("git rev-parse cosaw/w/integration^{tree}");
    expect(bench.store.read().phases.map(({ task }) => task.runs)).toEqual(
      Array(4).fill([{ what: "gate", tree, passed: true }]),
    );
  });

  test.each([0, 1, 2, 3])("send back only the one that is red, number %i", async (culprit) => {
    const lines = ["a", "b", "c", "d"].map((name, index) => `touch ${index === culprit ? "broken" : name}`);
    const { drain } = await queued(lines);
    expect(await drain()).toEqual(Array(4).fill(MERGED).with(culprit, SENT_BACK));
  });

  test.each([
    ["fails only together with an earlier one", ["touch salt", "touch water", "touch c"]],
    ["conflicts with an earlier one", ["echo a > same", "echo b > same", "touch c"]],
    ["fails its own check", ["touch a", ["touch b", { checks: [["test", "-e", "missing"]] }], "touch c"]],
    ["changes nothing", ["touch a", "true", "touch c"]],
  ])("go on without one that %s", async (_, lines) => {
    const { drain } = await queued(lines);
    expect(await drain()).toEqual([MERGED, SENT_BACK, MERGED]);
  });

  test("hide no weakened test", async () => {
    const config = { gate: ["sh", "-c", "for test in tests/*.sh; do sh $test || exit; done"] };
    const files = { "tests/a.sh": "true", "tests/code.sh": "test -e code", code: "code" };
    const { drain } = await queued(["touch a", "rm code tests/code.sh"], config, files);
    expect(await drain()).toEqual([MERGED, SENT_BACK]);
  });

  test("leave out one that is cancelled during their gate", async () => {
    const waits = ["sh", "-c", "touch ~/gating; until test -e ~/cancelled; do sleep 0.02; done"];
    const { bench, tasks, drain } = await queued(["touch a", "touch b"], { gate: waits });
    const drained = drain();
    await bench.shell("until test -e ~/gating; do sleep 0.02; done");
    await tasks[1].cancel();
    await bench.shell("touch ~/cancelled");
    expect([await drained, await bench.shell("git ls-tree --name-only cosaw/w/integration a b")]).toEqual([
      [MERGED, "cancelled 1"],
      "a",
    ]);
  });

  test("are all found to have merged after a crash that follows the branch's move", async () => {
    const { bench, drain, runs } = await queued(["touch a", "touch b", "touch c"]);
    const { store } = bench.runtime;
    const apply = store.apply.bind(store);
    store.apply = (change) => {
      if ([change].flat()[0].type !== "task_merged") return apply(change);
      store.apply = apply;
      throw new Error("Killed");
    };
    await expect(drain()).rejects.toThrow("Killed");
    const tip = await bench.shell("git rev-parse cosaw/w/integration");
    expect([await drain(), runs(), await bench.shell("git rev-parse cosaw/w/integration")]).toEqual([
      Array(3).fill(MERGED),
      1,
      tip,
    ]);
  });
});
