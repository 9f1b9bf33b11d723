/** What COSAW adds to starting an agent, and to passing from one phase to the next. Both use the real Claude Code. */
import { join } from "node:path";
import { play } from "../../src/cosaw/demo/scenes.ts";
import { endMarked } from "../../src/host/processes/index.ts";
import { Tmux } from "../../src/host/tmux.ts";
import { Arrivals } from "../support/arrivals.ts";
import { withModel } from "../support/knowledge.ts";
import { benchmark, compare, interleave } from "../support/measure.ts";
import { ALLOW_LIST, bash, cosawTool, createSandbox, say } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const ROUNDS = 9;

const arrivals = new Arrivals();
let finishedAt = 0;

const scripted = play([
  {
    cue: "Write a file",
    steps: [
      bash("echo $$ $RANDOM > made.txt"),
      cosawTool("report_complete", { summary: "Wrote it" }),
      () => {
        finishedAt = performance.now();
        return say("===PHASE_COMPLETE===");
      },
    ],
  },
]);

/** The floor: what a person would type, with no hook, MCP server or record. */
async function bareLaunch(box, round) {
  const [name, brief] = [`bare-${round}`, `Wait by hand (${round}).`];
  const cwd = join(box.home, name);
  const tmux = new Tmux("bare", box.env);
  const variables = Object.entries({ ...box.env, BENCH_SIDE: cwd }).map((entry) => entry.join("="));
  const claude = [box.claude, "--permission-mode", ALLOW_LIST.permission_mode, "--", brief];
  try {
    const began = performance.now();
    await box.git("worktree", "add", "-q", "-b", name, cwd);
    await tmux.newSession({ name, cwd, owner: name, command: ["env", ...variables, ...claude] });
    return (await arrivals.of(brief)) - began;
  } finally {
    await tmux.killServer();
    await endMarked("BENCH_SIDE", cwd);
  }
}

/** Leaves no tmux server or supervisor, so that each launch pays for starting its own. */
async function endWorkflow(box, id) {
  await box.cosaw("workflow-cancel", id);
  await until("every process to end", async () => (await box.processes()).length === 0);
}

async function taskLaunch(box, round) {
  const brief = `Wait as a task (${round}).`;
  const began = performance.now();
  const task = await box.cosaw("task-launch", box.repo, String(round), "wait", brief);
  const arrived = await arrivals.of(brief);
  await endWorkflow(box, task.workflow_id);
  return arrived - began;
}

/** From the model's last words to one agent, through commit, merge and gate, to its first request from the next. */
async function handOver(box, round) {
  const brief = `Wait as a dependent (${round}).`;
  const { id } = await box.startPlan([
    { phase: "a", slug: "first", brief: "Write a file." },
    { phase: "b", slug: "second", brief, after: ["a"] },
  ]);
  const arrived = await arrivals.of(brief);
  await endWorkflow(box, id);
  return arrived - finishedAt;
}

await benchmark(async () => {
  const script = (request) => {
    arrivals.note(request);
    return scripted(request);
  };
  // As by default, each launch starts the indexer.
  const env = { ...(await withModel()), COSAW_AUTO_INDEX: undefined };
  await using box = await createSandbox({ script, env, config: { gate: ["true"] } });
  await using confined = await createSandbox({ script, env, config: { gate: ["true"], sandbox: true } });
  const times = await interleave(ROUNDS, {
    sandboxed: (round) => taskLaunch(confined, `s${round}`),
    bare: (round) => bareLaunch(box, round),
    launch: (round) => taskLaunch(box, round),
    handOver: (round) => handOver(box, round),
  });
  compare("task-launch to the model, against a bare launch", times.launch, times.bare, 1.5);
  compare("task-launch in the sandbox, against one outside", times.sandboxed, times.launch, 1.15);
  compare("finished agent to its dependent's brief, against task-launch", times.handOver, times.launch, 2);
});
