/** One six-phase workflow under seeded kills, with messages sent in between. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { fakeAgent } from "../fake-agent.ts";
import { bash, createSandbox, finish } from "../sandbox.ts";
import { handOver } from "../unprivileged.ts";
import { briefMark, PATIENCE, Person } from "./person.ts";
import { ATTEMPTS, COMMANDS, createWork, projectFiles } from "./project.ts";

const PHASES = [
  { phase: "1", after: [], kinds: ["tracked"] },
  { phase: "2", after: [], kinds: ["committed", "stashed"] },
  { phase: "3", after: ["1"], kinds: ["ignored"] },
  { phase: "4", after: ["1", "2"], kinds: ["detached"] },
  { phase: "5", after: ["3"], kinds: ["committed", "tracked"] },
  { phase: "6", after: ["4", "5"], kinds: [] },
];
const KILLS = 6;

function randomFrom(seed: number) {
  let draws = 0;
  return (below: number) => Number(Bun.hash(`${seed}-${draws++}`) % BigInt(below));
}

async function strike(box, random) {
  const victims = ["supervisor", "supervisor", "agent", "agent", "mcp server", "tmux server", "everything"];
  const victim = victims[random(victims.length)];
  if (victim === "everything") return box.powerCut().then(() => victim);
  const patterns = {
    supervisor: /^\S+ supervise /,
    agent: /--mcp-config/,
    "mcp server": / agent$/,
    "tmux server": /^tmux.* new-session /,
  };
  const { stdout } = await run([
    "ps",
    "-ww",
    "-o",
    "pid=,args=",
    "-p",
    [process.pid, ...(await box.processes())].join(","),
  ]);
  const matches = [...stdout.matchAll(/^ *(\d+) (.*)$/gm)].filter(([, , args]) => patterns[victim].test(args));
  if (matches.length === 0) return undefined;
  await run(["kill", "-KILL", matches[random(matches.length)][1]]);
  return victim;
}

/** Returns what was killed, and each promise that was broken. The workflow must merge with no retry by a person. */
export async function runChaos(seed: number, { real = false, confined = false } = {}) {
  const random = randomFrom(seed);
  const work = createWork();
  const phases = PHASES.map((each) => ({ ...each, work: `${work.command(each.phase, each.kinds)}; sleep 0.2` }));
  const claude = real ? undefined : fakeAgent({ selfContained: confined });
  const sandbox = confined && { write: [work.folder], read: claude ? [dirname(claude)] : [] };
  if (confined) await handOver(work.folder);
  await using box = await createSandbox({
    claude,
    confined,
    config: { ...COMMANDS, max_attempts: ATTEMPTS, sandbox },
    files: projectFiles(
      phases.map(({ phase }) => phase),
      { checksFormat: seed % 2 === 1 },
    ),
    scenes: phases.map((each) => ({
      cue: /\[cosaw delivery/,
      within: briefMark(each.phase),
      steps: [bash(each.work), ...finish(`Do the work of phase ${each.phase}`)],
    })),
  });
  const person = new Person(box);
  await person.plan(phases);
  const { id } = await person.run("workflow-run", person.workflow);

  const kills = [];
  // Kills are placed by the workflow's own progress, so that they fall all through it on a slow host as on a fast one.
  const log = join(box.repo, ".git/cosaw/workflows", id, "events.jsonl");
  const progress = () => readFileSync(log, "utf8").split("\n").length;
  for (let due = progress() + random(8), looks = 0; kills.length < KILLS; ) {
    const isDue = progress() >= due;
    // Now and then a command, since after the worst kills it takes one to bring the run back.
    const workflow = isDue || looks++ % 25 === 0 ? await box.cosaw("workflow-get", id) : undefined;
    if (workflow && workflow.status !== "running") break;
    if (!isDue) {
      await Bun.sleep(20);
      continue;
    }
    const listener = workflow.phases.find(({ status }) => status === "starting" || status === "running");
    if (listener) await person.send(listener.phase);
    await Bun.sleep(random(120));
    const victim = await strike(box, random);
    if (victim) kills.push(victim);
    due = progress() + random(22);
  }
  const workflow = await person.run("workflow-wait", id, PATIENCE);
  return { kills, broken: await person.askOracle(workflow, work.written()) };
}
