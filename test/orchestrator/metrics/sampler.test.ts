import { describe, expect, test } from "bun:test";
import { hostUsage, psUsage } from "../../../src/host/processes/usage.ts";
import { signalGroup, start } from "../../../src/host/program.ts";
import { Sampler } from "../../../src/orchestrator/metrics/sampler.ts";

const task = (pid: number) => ({ session: "s", workflow_id: "w", pid });

/** A process table that the test writes, and a clock that moves one second with each sample. */
function scriptedHost({ countsReaped = true } = {}) {
  const table = new Map();
  let now = 0;
  const snapshot = async () => ({
    pids: [...table.keys()],
    countsReaped,
    usage: (pid) => table.get(pid),
    memoryBytes: (pid) => table.get(pid).memory ?? 0,
    environment: (pid) => table.get(pid).environment ?? [],
    io: (pid) => ({ read: table.get(pid).read ?? 0, written: 0 }),
  });
  const sampler = new Sampler("/home/state", snapshot, () => now);
  return async (processes: object, root = 10) => {
    table.clear();
    for (const [pid, usage] of Object.entries(processes)) table.set(Number(pid), { cpuSeconds: 0, ...usage });
    now += 1000;
    return (await sampler.sample([task(root)]))[0];
  };
}

test("CPU is read every second, memory every 3 and I/O every 5", async () => {
  const sample = scriptedHost();
  const points = [];
  for (let second = 0; second <= 10; second++) {
    points.push(await sample({ 10: { cpuSeconds: second ** 2 / 100, memory: second, read: second ** 2 } }));
  }
  expect(points.shift()).toBeUndefined();
  expect(points.map((point) => point.cpu_percent)).toEqual([1, 3, 5, 7, 9, 11, 13, 15, 17, 19]);
  expect(points.map((point) => point.memory_bytes)).toEqual([0, 0, 3, 3, 3, 6, 6, 6, 9, 9]);
  expect(points.map((point) => point.read_bytes_per_second)).toEqual([0, 0, 0, 0, 5, 5, 5, 5, 5, 15]);
});

test("descendants count, even once orphaned, and strangers do not", async () => {
  const sample = scriptedHost();
  await sample({ 10: { parent: 1 } });
  const family = {
    5: { parent: 11, cpuSeconds: 0.5 },
    10: { parent: 1 },
    11: { parent: 10, cpuSeconds: 0.25 },
  };
  expect(await sample({ ...family, 99: { parent: 1, cpuSeconds: 9 } })).toMatchObject({
    cpu_percent: 75,
    processes: 3,
  });
  const orphaned = { 5: { parent: 1, cpuSeconds: 1.5 }, 10: { parent: 1, cpuSeconds: 0.25 } };
  expect(await sample(orphaned)).toMatchObject({ cpu_percent: 100, processes: 2 });
  expect(await sample({ 10: { parent: 1, cpuSeconds: 0.35 } })).toMatchObject({
    cpu_percent: 10,
    processes: 1,
  });
});

test("a daemon that was never seen with its parent counts, by its session's variables", async () => {
  const sample = scriptedHost();
  await sample({ 10: { parent: 1 } });
  const daemon = (home: string) => ({
    parent: 1,
    cpuSeconds: 0.5,
    environment: ["COSAW_SESSION=s", `COSAW_HOME=${home}`],
  });
  const point = await sample({ 10: { parent: 1 }, 20: daemon("/home/state"), 30: daemon("/another/state") });
  expect(point).toMatchObject({ cpu_percent: 50, processes: 2 });
});

test.each([
  [true, 5.2],
  [false, 0.2],
])("a child's exit is neither a spike nor a dip (counts reaped: %p)", async (countsReaped, parentSeconds) => {
  const sample = scriptedHost({ countsReaped });
  await sample({ 10: { parent: 1 }, 11: { parent: 10, cpuSeconds: 5 } });
  expect(await sample({ 10: { parent: 1, cpuSeconds: parentSeconds } })).toMatchObject({ cpu_percent: 20 });
});

test("a session that moves to a new process starts afresh, and a dead one gives no point", async () => {
  const sample = scriptedHost();
  const processes = { 10: { parent: 1 }, 20: { parent: 1, cpuSeconds: 50 }, 21: { parent: 20 } };
  await sample(processes);
  expect(await sample(processes, 20)).toBeUndefined();
  expect(await sample(processes, 20)).toMatchObject({ cpu_percent: 0, processes: 2 });
  expect(await sample({ 21: { parent: 1 } }, 20)).toBeUndefined();
});

describe.each([
  ["the host's own source", hostUsage()],
  ["ps, as on macOS", psUsage],
])("through %s", (_name, source) => {
  test("a real grandchild's CPU, memory and I/O are its session's", async () => {
    const work = `
      const held = Buffer.alloc(100e6, 1);
      console.log("holding");
      for await (const _line of console) {
        const until = process.cpuUsage().user + 1.1e6;
        while (process.cpuUsage().user < until);
        require("fs").writeFileSync("/dev/null", held);
        console.log("worked");
      }`;
    const command = ["sh", "-c", 'sh -c \'"$0" -e "$1"; true\' "$0" "$1"; true', process.execPath, work];
    const shell = start(command, { stdin: "pipe", stdout: "pipe", detached: true });
    using _stop = { [Symbol.dispose]: () => signalGroup(shell.pid, "SIGKILL") };
    const said = shell.stdout.getReader();
    let now = 0;
    const sampler = new Sampler("/home/state", source, () => now);
    const sample = async () => {
      now += 1000;
      return (await sampler.sample([task(shell.pid)]))[0];
    };

    await said.read();
    await sample();
    shell.stdin.write("go\n");
    await said.read();
    const busy = await sample();
    expect(busy.processes).toBe(3);
    expect(busy.cpu_percent).toBeGreaterThanOrEqual(100);
    expect(busy.memory_bytes).toBeGreaterThan(100e6);

    for (let second = 2; second < 5; second++) await sample();
    const written = (await sample()).write_bytes_per_second;
    if (source === psUsage) expect(written).toBeUndefined();
    else expect(written).toBeGreaterThanOrEqual(100e6 / 5);
  });
});
