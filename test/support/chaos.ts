import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/host/program.ts";
import { fakeAgent } from "./fake-agent.ts";
import { bash, createSandbox, finish } from "./sandbox.ts";

const GRAPH = { 1: [], 2: [], 3: [1], 4: [1, 2], 5: [3], 6: [4, 5] };
const KILLS = 6;
/** Red if any file is half written, or is there without the files that it was built on. */
const GATE = [
  "sh",
  "-c",
  'for f in file-*; do [ ! -e "$f" ] || { grep -qx whole "$f" && ls $(grep file- "$f") || exit 1; }; done',
];

function randomFrom(seed: number) {
  let draws = 0;
  return (below: number) => Number(Bun.hash(`${seed}-${draws++}`) % BigInt(below));
}

const work = (id) =>
  `printf '%s\\n' ${GRAPH[id].map((other) => `file-${other}`).join(" ")} > file-${id}; sleep 0.2; echo whole >> file-${id}`;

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

/** One six-phase workflow under seeded kills. Returns what was killed, and each promise that was broken. */
export async function runChaos(seed: number, { real = false } = {}) {
  const random = randomFrom(seed);
  const ids = Object.keys(GRAPH);
  await using box = await createSandbox({
    claude: real ? undefined : fakeAgent(),
    config: { gate: GATE },
    scenes: ids.map((id) => ({
      cue: /\[cosaw delivery/,
      within: `# Phase ${id}: chaos\n\nYou are`,
      steps: [bash(work(id)), ...finish(`Write file ${id}`)],
    })),
  });
  const { id } = await box.startPlan(
    ids.map((phase) => ({ phase, slug: "chaos", brief: `RUN: ${work(phase)}`, after: GRAPH[phase] })),
  );

  const kills = [];
  // Kills are placed by the workflow's own progress, so that they fall all through it on a slow host as on a fast one.
  const log = join(box.repo, ".git/cosaw/workflows", id, "events.jsonl");
  const progress = () => readFileSync(log, "utf8").split("\n").length;
  for (let due = 2 + random(8), looks = 0; kills.length < KILLS; ) {
    // Now and then a command, since after the worst kills it takes one to bring the run back.
    if (looks++ % 25 === 0 && (await box.cosaw("workflow-get", id)).status !== "running") break;
    if (progress() < due) {
      await Bun.sleep(20);
      continue;
    }
    await Bun.sleep(random(120));
    const victim = await strike(box, random);
    if (victim) kills.push(victim);
    due = progress() + random(22);
  }
  const workflow = await box.cosaw("workflow-wait", id, "--timeout=150");

  const broken = [];
  const expect = (promise, kept) => kept || broken.push(promise);
  expect(`ends merged, not ${workflow.status}: ${workflow.reason}`, workflow.status === "merged");
  expect(
    "every file is present",
    ids.every((phase) => box.has(`file-${phase}`)),
  );
  expect("no process remains", (await box.processes()).length === 0);
  expect("the checkout is clean", (await box.git("status", "--porcelain")) === "");
  expect("no worktree remains", !(await box.git("worktree", "list")).includes("\n"));
  const merges = (await box.git("log", "--format=%s", "--grep=^Merge phase")).split("\n");
  expect("each phase merged once", merges.length === ids.length && new Set(merges).size === ids.length);
  for (const commit of (await box.git("reflog", "--format=%H", "main")).split("\n")) {
    await box.git("checkout", "-q", "--force", commit);
    expect(`the target was green at ${commit}`, (await run(GATE, { cwd: box.repo })).code === 0);
  }
  return { kills, broken };
}
