/** The supervisor's CPU time, with that of the programs it runs, for a plan of 200 phases against one of 20. Needs Linux. */
import { readProcFile } from "../../src/host/processes/proc.ts";
import { procUsage } from "../../src/host/processes/usage.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

async function cpuSecondsFor(count: number) {
  // The supervisor waits for this command, and so is still there to be measured once the work has landed.
  const notify = ["sh", "-c", "touch ~/landed; until test -e ~/measured; do sleep 0.1; done"];
  await using box = await createSandbox({ claude: fakeAgent(), config: { gate: ["true"], notify } });
  const phases = Array.from({ length: count }, (_, phase) => ({ phase, slug: "x", brief: `RUN: touch ${phase}` }));
  const { id } = await box.startPlan(phases);
  const isSupervisor = (pid) => readProcFile(pid, "cmdline")?.startsWith(`${box.binary}\0supervise\0`);
  const pid = await until("the supervisor", async () => (await box.processes()).find(isSupervisor));
  while (!(await Bun.file(`${box.home}/landed`).exists())) await Bun.sleep(200);
  const { cpuSeconds } = (await procUsage()).usage(pid);
  await Bun.write(`${box.home}/measured`, "");
  const { status, reason } = await box.cosaw("workflow-wait", id);
  if (status !== "merged") throw new Error(reason);
  return cpuSeconds;
}

await benchmark(async () => {
  const [small, large] = [await cpuSecondsFor(20), await cpuSecondsFor(200)];
  compare("the supervisor's CPU for 200 phases, against 20", large, small, 11, "s");
});
