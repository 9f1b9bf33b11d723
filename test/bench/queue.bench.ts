/** How long a plan takes when its setup, work and gate only wait. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare, milliseconds } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";

const [SETUP, WORK, GATE] = [5, 6, 6];
const NAMES = ["a", "b", "c", "d"];
const sleep = (seconds: number) => ["sleep", String(seconds)];

async function land(box, id) {
  const { status, reason } = await box.cosaw("workflow-wait", id);
  if (status !== "merged") throw new Error(reason);
}

async function finishingTogether() {
  await using box = await createSandbox({ claude: fakeAgent(), config: { gate: sleep(GATE) } });
  const brief = (name) => `RUN: touch ${name}; until test -e ~/go; do sleep 0.02; done`;
  const { id } = await box.startPlan(NAMES.map((name) => ({ phase: name, slug: "x", brief: brief(name) })));
  for (const name of NAMES) await box.taskBecomes(`phase-${name}-x`, "running");
  writeFileSync(join(box.home, "go"), "");
  return await milliseconds(() => land(box, id));
}

async function twoRounds() {
  await using box = await createSandbox({ claude: fakeAgent(), config: { setup: sleep(SETUP), gate: sleep(GATE) } });
  const phase = (name, after) => ({ phase: name, slug: "x", after, brief: `RUN: sleep ${WORK}; touch ${name}` });
  const phases = [...NAMES.map((name) => phase(name, [])), ...NAMES.map((name) => phase(`${name}2`, NAMES))];
  return await milliseconds(async () => land(box, (await box.startPlan(phases)).id));
}

await benchmark(async () => {
  compare(
    "four phases that finish together, until they land, against one gate run",
    await finishingTogether(),
    GATE * 1000,
    2.5,
  );
  compare(
    "two rounds of four phases, against the critical path",
    await twoRounds(),
    2 * (SETUP + WORK + GATE) * 1000,
    1.6,
  );
});
