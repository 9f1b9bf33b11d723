/** `gc` with 1,000 past workflows against 100, once those have been collected. */
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare, interleave } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";

const ROUNDS = 15;

async function collect(box) {
  const command = box.spawn("gc");
  if ((await command.exited) !== 0) throw new Error(await command.stderr.text());
  return Number(command.resourceUsage().cpuTime.total) / 1000;
}

/** One workflow really runs. The others are copies of its folder. */
async function fill(box, count: number) {
  await box.runPlan([{ phase: 1, slug: "a", brief: "RUN: touch a" }], "--id", "past-0");
  const folder = (index) => join(box.repo, ".git/cosaw/workflows", `past-${index}`);
  const record = readFileSync(join(folder(0), "workflow.json"), "utf8");
  for (let index = 1; index < count; index++) {
    cpSync(folder(0), folder(index), { recursive: true });
    writeFileSync(join(folder(index), "workflow.json"), record.replaceAll("past-0", `past-${index}`));
  }
  await collect(box);
}

await benchmark(async () => {
  await using large = await createSandbox({ claude: fakeAgent() });
  await using small = await createSandbox({ claude: fakeAgent() });
  await Promise.all([fill(large, 1000), fill(small, 100)]);
  const times = await interleave(ROUNDS, { large: () => collect(large), small: () => collect(small) });
  compare("CPU of gc, against a tenth of the past workflows", times.large, times.small, 1.5);
});
