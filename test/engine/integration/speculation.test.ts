import { describe, expect, test } from "bun:test";
import { mergeTask } from "../../../src/engine/integration/queue/queue.ts";
import { runningGates } from "../../../src/engine/integration/queue/under-way.ts";
import { mergeQueueOf } from "../../../src/engine/model/phases.ts";
import { awaitRoomForGate } from "../../../src/engine/store/gate-room.ts";
import { hostProcessTable } from "../../../src/host/processes/index.ts";
import { until } from "../../support/until.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

/** Says whose work it holds, and on which ports, then waits to be let go. */
const gate = sh(`held=$(ls work | tr -d '\\n'); echo "$held $COSAW_PORT_BASE" >> ~/began
  until test -e ~/go || test -e ~/go-$held; do sleep 0.02; done; test ! -e work/X`);

async function open(names: string, max_gates: number) {
  const bench = await createWorkbench({
    config: { gate, max_gates },
    files: { "work/.keep": "" },
    prepare: ": > ~/began",
  });
  const tasks = {};
  for (const name of names) tasks[name] = await bench.startTask(`touch work/${name}`);
  const runs = async () => (await bench.shell("cat ~/began")).split("\n").map((line) => line.split(" "));
  const began = async () => (await runs()).map(([held]) => held);
  return {
    bench,
    tasks,
    runs,
    began,
    queue: (name) =>
      bench.store.apply({ type: "task_queued", session: tasks[name].session, report: { summary: "Do it" } }),
    gating: (held) => until(`a gate on ${held}`, async () => (await began()).includes(held)),
    async drain() {
      for (let [head] = mergeQueueOf(bench.store.read()); head; [head] = mergeQueueOf(bench.store.read()))
        await mergeTask(bench.runtime, head.session);
      return Object.values(tasks).map((task) => `${task.view().status} ${task.view().attempts}`);
    },
  };
}

/** Each arrives once the gate before it has begun. */
async function oneAfterAnother(line, names: string) {
  line.queue(names[0]);
  const drained = line.drain();
  for (const [index, name] of [...names].entries()) {
    line.queue(name);
    await line.gating([...names.slice(0, index + 1)].sort().join(""));
  }
  return { drained };
}

const [MERGED, SENT_BACK] = ["merged 1", "running 2"];

describe.concurrent("with max_gates above 1", () => {
  test("late tasks are gated at once, each on its own ports, and the last as the landing", async () => {
    const line = await open("abc", 3);
    const { drained } = await oneAfterAnother(line, "abc");
    expect(new Set((await line.runs()).map(([, ports]) => ports)).size).toBe(3);
    await line.bench.shell("touch ~/go");
    expect(await drained).toEqual([MERGED, MERGED, MERGED]);
    for (const task of Object.values(line.tasks)) await task.close();
    expect([(await line.bench.land()).status, await line.began()]).toEqual(["merged", ["a", "ab", "abc"]]);
    expect(await line.bench.shell("git worktree list | wc -l")).toBe("1");
  });

  test("a pass on top of a red task counts for nothing, and only that task goes back", async () => {
    const line = await open("aXc", 3);
    const { drained } = await oneAfterAnother(line, "aXc");
    await line.bench.shell("touch ~/go-Xa");
    await line.gating("ac");
    await line.bench.shell("touch ~/go");
    expect(await drained).toEqual([MERGED, SENT_BACK, MERGED]);
    expect((await line.began()).filter((held) => held === "ac")).toHaveLength(1);
    expect(await line.bench.shell("git ls-tree --name-only cosaw/w/integration:work")).toBe(".keep\na\nc");
  });

  test("nothing merges before those ahead of it have", async () => {
    const line = await open("abc", 2);
    const { drained } = await oneAfterAnother(line, "ab");
    await line.bench.shell("touch ~/go-ab");
    await until("the pass", () => line.bench.store.events(99).some(({ type }) => type === "gate"));
    expect(line.tasks.b.view().status).toBe("merging");
    await line.tasks.a.cancel();
    await line.bench.shell("touch ~/go");
    await drained.catch(() => line.drain());
    expect(await line.bench.shell("git ls-tree --name-only cosaw/w/integration:work")).toBe(".keep\nb");
    expect(await line.began()).toEqual(["a", "ab", "b"]);
  });

  test("a gate that is ahead of its turn ends with its workflow", async () => {
    const line = await open("abc", 2);
    const { drained } = await oneAfterAnother(line, "ab");
    await line.bench.shell("touch ~/go-a");
    await until("the first to merge", () => line.tasks.a.view().status === "merged");
    for (const task of Object.values(line.tasks)) await task.cancel();
    await line.bench.shell("touch ~/go");
    await drained.catch(() => {});
    await line.bench.end({ status: "cancelled" });
    expect(await hostProcessTable().findByVariable("HOME", line.bench.home)).toEqual([]);
    expect(await line.bench.shell("git worktree list | wc -l")).toBe("1");
  });
});

test.each([1, 2])("no more than max_gates, %i, run at once in a repo", async (max_gates) => {
  const counted = sh(`touch ~/in/$$; ls ~/in | wc -l >> ~/counts; git fsck 2>/dev/null
    until [ $(wc -l < ~/counts) -ge ${max_gates} ]; do sleep 0.02; done; rm ~/in/$$`);
  const bench = await createWorkbench({ config: { gate: counted, max_gates }, prepare: "mkdir ~/in" });
  const all = [bench, await bench.anotherWorkflow("x"), await bench.anotherWorkflow("y")];
  const tasks = await Array.fromAsync(all, (each) => each.startTask(`touch ${each.store.id}`));
  await Promise.all(tasks.map((task) => task.finish()));
  expect(Number(await bench.shell("sort -n ~/counts | tail -n 1"))).toBeLessThanOrEqual(max_gates);
});

test("a gate that waits for its turn says so", async () => {
  const bench = await createWorkbench({ config: { gate: ["true"] } });
  const task = await bench.startTask("touch work");
  const subjects = () => runningGates(bench.store).map(({ subject }) => subject);
  const { finished } = await (async () => {
    using _taken = await awaitRoomForGate(bench.store.repo, {});
    const finished = task.finish();
    await until("the wait", () => subjects().includes(`${task.session}, waiting for another gate to end`));
    return { finished };
  })();
  await finished;
  const events = bench.store.events(100).filter(({ type }) => type.startsWith("gate"));
  expect([subjects(), events.map(({ status }) => status)]).toEqual([[], ["began", "ended", "passed"]]);
});
