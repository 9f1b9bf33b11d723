/** A workflow of up to six phases and its neighbours under seeded kills, with messages sent in between. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { fakeAgent } from "../fake-agent.ts";
import { APPROVES, bash, createSandbox, finish } from "../sandbox.ts";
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
const DELIVERY = /\[cosaw delivery/;
const KILLS = 6;
/** The most between two kills, so that they spread over a plan of any length. */
const EVENTS_A_PHASE = 5;
const LOOK_MS = 2000;
/** Long enough for other work to arrive meanwhile. */
const GATE_SECONDS = 0.4;
const PAIR = { 1: "salt", 2: "water" };
/** Workflows of one phase each, on the same target. */
const NEIGHBOURS = { none: [], queued: ["7"], beside: ["7", "8"] };

/** What shows in the event logs that a run really met each of these. */
const SIGNS = {
  "a batch": '"type":"batch"',
  "a gate ahead of its turn": "ahead of its turn",
  "a shared landing": "landing, for ",
  "a flaky gate": '"status":"flaky"',
  "work sent back by the gate": "The gate failed on its merged work",
  "a check": '"type":"check"',
  "a review": '"session":"review-',
};

function randomFrom(seed: number) {
  let draws = 0;
  return (below: number) => Number(Bun.hash(`${seed}-${draws++}`) % BigInt(below));
}

function conditionsFrom(random) {
  return {
    max_gates: [1, 3][random(2)],
    neighbours: ["none", "none", "queued", "beside"][random(4)],
    checksFormat: random(3) === 0,
    flaky: random(3) === 0,
    pair: random(3) === 0,
    checks: random(2) === 0,
    review: random(4) === 0,
    phases: [3, 3, 4, 4, 6][random(5)],
  };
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

/**
 * Returns the conditions that the seed chose, what was killed, what the engine did and each promise that was broken.
 * Every workflow must merge with no retry by a person.
 */
export async function runChaos(seed: number, { real = false, confined = false } = {}) {
  const random = randomFrom(seed);
  const conditions = conditionsFrom(random);
  const { max_gates, checksFormat, flaky, pair } = conditions;
  const work = createWork();
  const planned = ({ phase, after = [], kinds = [] }) => ({
    phase,
    after,
    work: `${work.command(phase, [...kinds, ...(pair && PAIR[phase] ? [PAIR[phase]] : [])])}; sleep 0.2`,
    checks: conditions.checks ? [["sh", "-c", `ls untracked-${phase}-*`]] : undefined,
  });
  const own = PHASES.slice(0, conditions.phases).map(planned);
  const neighbours = NEIGHBOURS[conditions.neighbours].map((phase) => planned({ phase }));
  const phases = [...own, ...neighbours];
  const claude = real ? undefined : fakeAgent({ selfContained: confined });
  const sandbox = confined && { write: [work.folder], read: claude ? [dirname(claude)] : [] };
  if (confined) await handOver(work.folder);
  await using box = await createSandbox({
    claude,
    confined,
    config: {
      ...COMMANDS,
      max_attempts: ATTEMPTS,
      max_gates,
      gate_retries: flaky ? 1 : 0,
      review: conditions.review ? "workflow" : "auto",
      sandbox,
    },
    files: projectFiles(
      phases.map(({ phase }) => phase),
      { checksFormat, flakesInto: flaky ? work.folder : "", seconds: GATE_SECONDS },
    ),
    scenes: [
      // Also after a kill, when all that it is told is to carry on.
      { cue: DELIVERY, within: APPROVES.cue, steps: APPROVES.steps },
      ...phases.map((each) => ({
        cue: DELIVERY,
        within: briefMark(each.phase),
        steps: [bash(each.work), ...finish(`Do the work of phase ${each.phase}`)],
      })),
    ],
  });
  const person = new Person(box);
  const id = await person.start(own);
  const order = conditions.neighbours === "queued" ? ["--after", id] : [];
  const others = await Array.fromAsync(neighbours, (phase) => person.start([phase], ...order));

  const kills = [];
  // Kills are placed by the workflow's own progress, so that they fall all through it on a slow host as on a fast one.
  const logOf = (workflow) => join(box.repo, ".git/cosaw/workflows", workflow, "events.jsonl");
  const progress = () => readFileSync(logOf(id), "utf8").split("\n").length;
  let lookedAt = performance.now();
  for (let due = progress() + random(8); kills.length < KILLS; ) {
    const isDue = progress() >= due;
    // Now and then a command, since after the worst kills it takes one to bring the run back.
    const mustLook = isDue || performance.now() > lookedAt + LOOK_MS;
    const workflow = mustLook ? await box.cosaw("workflow-get", id) : undefined;
    if (mustLook) lookedAt = performance.now();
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
    due = progress() + random(EVENTS_A_PHASE * own.length);
  }
  const workflow = await person.run("workflow-wait", id, PATIENCE);
  const broken = [];
  for (const other of others) {
    const { status, reason } = await person.run("workflow-wait", other, PATIENCE);
    if (status !== "merged") broken.push(`stuck: a neighbour ends ${status}. ${reason}`);
  }
  const logs = [id, ...others].map((each) => readFileSync(logOf(each), "utf8")).join("");
  const seen = Object.keys(SIGNS).filter((name) => logs.includes(SIGNS[name]));
  broken.push(...(await person.askOracle(workflow, work.written())));
  return { conditions, kills, seen, broken };
}
