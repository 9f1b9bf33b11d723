/** The supervisor's CPU time, with that of the programs it runs, while 50 stand-in agents wait. Needs Linux. */
import { readProcFile } from "../../src/host/processes/proc.ts";
import { procUsage } from "../../src/host/processes/usage.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, verdict } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";

const AGENTS = 50;
const SECONDS = 30;

async function percentOfCore(pids: number[]) {
  const { usage } = await procUsage();
  const before = pids.map((pid) => usage(pid).cpuSeconds);
  await Bun.sleep(SECONDS * 1000);
  return pids.map((pid, index) => (100 * (usage(pid).cpuSeconds - before[index])) / SECONDS);
}

/** An agent that merely stops is nudged, so these are the states in which one stays still for long. */
const ASKING = { brief: "BLOCK", status: "needs_input", what: "waiting for an answer" };
const IN_A_TOOL = { brief: "RUN: sleep 600", status: "running", what: "in a silent command" };

async function measure({ brief, status, what }, workflows: number) {
  await using box = await createSandbox({ claude: fakeAgent(), config: { max_parallel: AGENTS } });
  const ids = [];
  while (ids.length < workflows) ids.push((await box.cosaw("workflow-create", "Wait")).id);
  for (let phase = 0; phase < AGENTS; phase++) {
    await box.cosaw("task-launch", box.repo, `${phase}`, "wait", brief, "--workflow", ids[phase % workflows]);
  }
  await box.taskBecomes(`phase-${AGENTS - 1}-wait`, status);

  const isSupervisor = (pid) => readProcFile(pid, "cmdline")?.startsWith(`${box.binary}\0supervise\0`);
  const tmux = Number(await box.tmux.call([["display-message", "-p", "#{pid}"]]));
  const [own, tmuxs] = await percentOfCore([(await box.processes()).find(isSupervisor), tmux]);
  const still = (await box.cosaw("task-list")).filter((task) => task.alive && task.status === status);
  if (still.length !== AGENTS) throw new Error(`Only ${still.length} of ${AGENTS} agents stayed ${status}.`);
  verdict(`${AGENTS} agents ${what}, in ${workflows} workflow(s)`, own, 2, "% of a core");
  console.log(`     The tmux server: ${tmuxs.toFixed(2)}%`);
}

await benchmark(async () => {
  await measure(ASKING, 1);
  await measure(ASKING, AGENTS);
  await measure(IN_A_TOOL, 1);
});
