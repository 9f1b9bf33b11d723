import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { finish } from "../../../src/engine/integration/ending.ts";
import { land } from "../../../src/engine/integration/landing/land.ts";
import { acquireLock } from "../../../src/host/flock.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

const gate =
  sh(`git rev-parse HEAD^{tree} >> ~/gated; test ! -e ~/hold || { touch ~/held; while test -e ~/hold; do sleep 0.02; done; }
  ! { test -e salt && test -e water; }`);

/** Three workflows whose work has merged. Each line is one's work, or that with its phase's terms. */
async function finished(lines) {
  const bench = await createWorkbench({ config: { gate, task_gate: ["true"] } });
  const all = [bench, await bench.anotherWorkflow("x"), await bench.anotherWorkflow("y")];
  for (const [index, [line, terms]] of lines.map((each) => [each].flat()).entries())
    await (await all[index].startTask(line, "A brief.", terms)).finish();
  /** They all wait before any may land, and the first goes first. */
  async function landAll(signals = []) {
    const others = await (async () => {
      using _held = await acquireLock(join(bench.store.repo.live, "landing.lock"));
      return all.slice(1).map(({ runtime }, index) => land(runtime, signals[index]).catch(() => {}));
    })();
    await Promise.all([land(bench.runtime), ...others]);
    for (const { runtime, store } of all) if (store.read().state.is === "ending") await finish(runtime);
    return all.map(({ store }) => store.read().state.outcome?.status ?? store.read().phases.at(-1).phase);
  }
  const moves = async () => (await bench.shell("git reflog --format=%T main")).split("\n").slice(0, -1);
  return { bench, all, landAll, moves, gated: async () => (await bench.shell("cat ~/gated")).split("\n") };
}

const PLAIN = ["touch a", "touch b", "touch c"];

describe.concurrent("workflows that wait to land on one target", () => {
  test("share one gate, and the target moves once, to the tree that passed", async () => {
    const { bench, all, landAll, moves, gated } = await finished(PLAIN);
    expect(await landAll()).toEqual(["merged", "merged", "merged"]);
    expect([await moves(), await gated()]).toEqual(Array(2).fill([await bench.shell("git rev-parse main^{tree}")]));
    const changed = ({ store }) =>
      bench.shell(`git diff --name-only ${store.read().gated.onto} ${store.read().gated.commit} -- . ':!.cosaw'`);
    expect(await Promise.all(all.map(changed))).toEqual(["a", "b", "c"]);
    const [to, from] = (await bench.shell("git reflog --format=%H main")).split("\n");
    const { onto, commit } = all[1].store.read().gated;
    const { landed } = await all[1].call("workflow_get", { workflow_id: "x" });
    expect(landed).toEqual({ from, to, own: { from: onto, to: commit } });
    expect(await bench.shell("ls .cosaw; git branch --list 'cosaw/*'")).toBe("config.json\nw\nx\ny");
    expect((await all[1].call("workflow_gates", { workflow_id: "x" })).at(-1).subject).toBe(
      "landing, for w and x and y",
    );
  });

  test.each([
    ["fails only together with another", ["touch salt", "touch b", "touch water"]],
    ["conflicts with another", ["echo a > same", "touch b", "echo c > same"]],
    ["has a check that another breaks", ["touch a", "touch b", ["touch c", { checks: [sh("test -e c -a ! -e a")] }]]],
  ])("land without one that %s", async (_, lines) => {
    const { landAll, moves, gated } = await finished(lines);
    expect(await landAll()).toEqual(["merged", "merged", "repair-1"]);
    expect(await gated()).toEqual(expect.arrayContaining(await moves()));
  });

  test("land without one that is cancelled during the gate", async () => {
    const { bench, all, landAll } = await finished(PLAIN);
    const cancel = new AbortController();
    await bench.shell("touch ~/hold");
    const landed = landAll([cancel.signal]);
    await bench.shell("until test -e ~/held; do sleep 0.02; done");
    all[1].store.apply({ type: "ending_began", outcome: { status: "cancelled" } });
    cancel.abort();
    await bench.shell("rm ~/hold");
    expect([await landed, await bench.shell("ls ?")]).toEqual([["merged", "cancelled", "merged"], "a\nc"]);
  });

  test("keep their branches their own if the target cannot move", async () => {
    const { bench, landAll } = await finished(PLAIN);
    await bench.shell("echo mine > a");
    expect(await landAll()).toEqual(["ready", "merged", "merged"]);
    expect(await bench.shell("git ls-tree --name-only main a b c; cat a")).toBe("b\nc\nmine");
  });

  test("are all found to have landed after a crash that follows the target's move", async () => {
    const { bench, all, landAll, moves } = await finished(PLAIN);
    const apply = bench.store.apply.bind(bench.store);
    bench.store.apply = (change) => {
      if (change.type !== "ending_began") return apply(change);
      bench.store.apply = apply;
      all[2].store.apply({ type: "ending_began", outcome: { status: "cancelled" } });
      throw new Error("Killed");
    };
    await expect(landAll()).rejects.toThrow("Killed");
    expect([await landAll(), (await moves()).length]).toEqual([["merged", "merged", "merged"], 1]);
  });
});
