// What the orchestrator costs under load, and whether a list page slows as the database grows.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readProcess, readProcFile } from "../../src/host/processes/proc.ts";
import { cursorOf } from "../../src/orchestrator/database/page.ts";
import { startOrchestrator } from "../orchestrator/support/process.ts";
import { aTask, aWorkflow, timeAt } from "../orchestrator/support/records.ts";
import { benchmark, median, verdict } from "../support/measure.ts";
import { ALLOW_LIST, createSandbox } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const AGENTS = 50;
const CLIENTS = 100;
const SECONDS = Number(process.argv[2] ?? 30);
const ROUNDS = 300;

const peakMegabytes = (pid: number) => Number(readProcFile(pid, "status").match(/VmHWM:\s+(\d+)/)[1]) / 1024;

/** The real engine runs agents that only sleep, as trees of three processes. */
async function underLoad() {
  const claude = join(scratchFolder("agent"), "claude");
  writeFileSync(claude, "#!/bin/sh\nsleep 3600 &\nsleep 3600 &\nwait\n", { mode: 0o755 });
  await using box = await createSandbox({ claude, config: { agent: ALLOW_LIST, max_parallel: AGENTS } });
  await using api = await startOrchestrator({ ...box.env, COSAW_WORKSPACES: box.home });
  const phases = Array.from({ length: AGENTS }, (_, phase) => ({ phase, slug: "sleep", brief: "Sleep." }));
  await api.post("/api/workflows", { workspace: box.repo, purpose: "Load", phases });
  await until("the agents", async () => {
    await Bun.sleep(500);
    return (await api.get("/api/tasks")).body.filter((task) => task.pid).length === AGENTS;
  });

  let points = 0;
  const hangUp = new AbortController();
  const follow = async () => {
    const { body } = await api.raw("/api/events", { signal: hangUp.signal });
    for await (const chunk of body) points += Buffer.from(chunk).toString().split("event: metrics").length - 1;
  };
  const clients = Promise.allSettled(Array.from({ length: CLIENTS }, follow));
  await until("the first points", () => points > AGENTS * CLIENTS);

  const engine = (await box.processes()).find((pid) => readProcess(pid)?.parent === api.pid);
  const reading = () => [points, ...[api.pid, engine].map((pid) => readProcess(pid).cpuSeconds * 100)];
  const before = reading();
  await Bun.sleep(SECONDS * 1000);
  const [delivered, own, engines] = reading().map((value, index) => (value - before[index]) / SECONDS);

  console.log(
    `${AGENTS} agents, ${CLIENTS} SSE clients, ${SECONDS} s: ${Math.round(delivered)} points delivered a second`,
  );
  verdict("Points missed", Math.max(0, 100 - (100 * delivered) / (AGENTS * CLIENTS)), 5, "%");
  verdict("CPU", own, 10, "% of a core");
  verdict("Peak memory", peakMegabytes(api.pid), 200, " MB");
  console.log(`Its cosaw-mcp process: ${engines.toFixed(2)}% of a core, ${peakMegabytes(engine).toFixed(0)} MB`);
  hangUp.abort();
  await clients;
}

/** Each store holds 50 failed tasks, the oldest ones, so that a filter has to find them. */
async function orchestratorWith(taskCount: number) {
  const api = await startOrchestrator({ PATH: process.env.PATH, HOME: scratchFolder("home") });
  for (let first = 0; first < taskCount; first += 50) {
    const status = first === 0 ? "failed" : "merged";
    const tasks = Array.from({ length: 50 }, (_, n) =>
      aTask(`phase-${first + n}`, `w${first}`, { status, started_at: timeAt(first + n) }),
    );
    await api.report(aWorkflow(`w${first}`), tasks);
  }
  return api;
}

async function listPages() {
  await using small = await orchestratorWith(100);
  await using large = await orchestratorWith(10_000);
  const queries = {
    "first page": "",
    "last page": `&cursor=${cursorOf(timeAt(50), "phase-50")}`,
    "by status": "&status=failed",
    "by workflow": "&workflow_id=w0",
  };
  for (const [name, query] of Object.entries(queries)) {
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, api] of [small, large].entries()) {
        const began = performance.now();
        const { body } = await api.get(`/api/tasks?limit=50${query}`);
        times[index].push(performance.now() - began);
        if (body.length !== 50) throw new Error(`The ${name} has ${body.length} tasks, not 50.`);
      }
    }
    const [few, many] = times.map(median);
    verdict(`List, ${name}, 10,000 tasks against 100 (${many.toFixed(2)} ms)`, many / few, 2);
  }
}

await benchmark(async () => {
  await underLoad();
  await listPages();
});
