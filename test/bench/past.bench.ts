/** `run` and `gc` with 1,000 past workflows against 100, once those have been collected. */
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare, interleave } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";

const ROUNDS = 15;

const PLAN = (name) => [{ phase: 1, slug: name, brief: `RUN: touch ${name}` }];

async function cpuOf(box, ...args: string[]) {
  const command = box.spawn(...args);
  if ((await command.exited) !== 0) throw new Error(await command.stderr.text());
  return Number(command.resourceUsage().cpuTime.total) / 1000;
}

const collect = (box) => cpuOf(box, "gc");
const run = (box, round) => cpuOf(box, "run", "--plan", box.planFile(PLAN(`round-${round}`)));

/** One workflow really runs. The others are copies of its record, live and committed. */
async function fill(box, count: number) {
  await box.runPlan(PLAN("a"), "--id", "past-0");
  const folder = (index) => join(box.repo, ".git/cosaw/workflows", `past-${index}`);
  const record = readFileSync(join(folder(0), "workflow.json"), "utf8");
  for (let index = 1; index < count; index++) {
    cpSync(folder(0), folder(index), { recursive: true });
    writeFileSync(join(folder(index), "workflow.json"), record.replaceAll("past-0", `past-${index}`));
    cpSync(join(box.repo, ".cosaw/past-0"), join(box.repo, `.cosaw/past-${index}`), { recursive: true });
  }
  await box.git("add", ".cosaw");
  await box.git("commit", "-qm", "Record the past");
  await collect(box);
}

await benchmark(async () => {
  await using large = await createSandbox({ claude: fakeAgent() });
  await using small = await createSandbox({ claude: fakeAgent() });
  await Promise.all([fill(large, 1000), fill(small, 100)]);
  const times = await interleave(ROUNDS, { large: () => collect(large), small: () => collect(small) });
  compare("CPU of gc, against a tenth of the past workflows", times.large, times.small, 1.5);
  const runs = await interleave(5, { large: (round) => run(large, round), small: (round) => run(small, round) });
  compare("CPU of run, against a tenth of the past workflows", runs.large, runs.small, 1.5);
});
