import { describe, expect, test } from "bun:test";
import { until } from "../../support/until.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

const config = {
  setup: sh(
    `name=$(basename "$PWD"); ls > built; touch ~/services/$name; echo $name >> ~/setups; test ! -e ~/$name.fails`,
  ),
  teardown: sh('rm ~/services/$(basename "$PWD")'),
  // It ends only once the next phase's setup has, so the two must overlap.
  gate: sh("until grep -q phase-2 ~/setups; do sleep 0.02; done; test ! -e bad"),
};

async function open(line: string, { waiting = 1, ...more } = {}) {
  const bench = await createWorkbench({ config: { ...config, ...more }, prepare: "mkdir ~/services" });
  const first = await bench.startTask(line);
  for (let phase = 2; phase < 2 + waiting; phase++)
    bench.store.apply({ type: "phase_added", phase: { phase: `${phase}`, slug: "p", after: ["1"], caveman: true } });
  const setups = async () => (await bench.shell("grep phase-2 ~/setups")).split("\n").length;
  return { bench, first, setups };
}

describe.concurrent("the worktree of a phase that waits for a merge", () => {
  test("is set up during the gate, on the merged work, and then is the task's", async () => {
    const { bench, first, setups } = await open("touch first");
    await first.finish();
    const second = await bench.startTask("grep first built; touch second");
    expect([await setups(), await second.does("git branch --show-current")]).toEqual([1, second.branch]);
    await second.finish();
    await bench.land();
    expect(await bench.shell("git ls-files ':!.cosaw'; ls ~/services")).toBe("README.md\nfirst\nsecond");
  });

  test("is made anew if the work changes before it merges", async () => {
    const { bench, first } = await open("touch bad");
    await first.finish();
    await first.does("git mv bad good");
    await first.finish();
    const second = await bench.startTask();
    expect(await second.does("grep -E 'bad|good' built")).toBe("good");
  });

  test("is made anew if another phase merges first", async () => {
    const { bench, first, setups } = await open("touch first");
    await first.finish();
    await bench.shell(
      `git switch -q cosaw/w/integration; touch other; git add other; git commit -qm Other; git switch -q main`,
    );
    await bench.startTask("grep other built");
    expect(await setups()).toBe(2);
  });

  test("is set up again if that failed", async () => {
    const { bench, first, setups } = await open("touch first");
    await bench.shell("touch ~/phase-2-p.fails");
    await first.finish();
    await until("setup to have failed", async () =>
      (await bench.shell("cat .git/cosaw/workflows/w/local/logs/phase-2*")).includes("exited"),
    );
    await bench.shell("rm ~/phase-2-p.fails");
    await bench.startTask();
    expect(await setups()).toBe(2);
  });

  test("is one of at most max_parallel, which are torn down if the workflow ends first", async () => {
    const { bench, first } = await open("touch first", { waiting: 5, max_parallel: 2 });
    await first.finish();
    await bench.shell("until grep -q phase-3 ~/setups; do sleep 0.02; done");
    expect(await bench.shell("git worktree list | grep -o 'phase-.-p' | sort")).toBe("phase-2-p\nphase-3-p");
    await bench.end({ status: "cancelled" });
    expect(
      await bench.shell("git worktree list | wc -l; ls ~/services; ls ~/cosaw/sessions | grep -c 'phase-[23]' || :"),
    ).toBe("1\n0");
  });
});
