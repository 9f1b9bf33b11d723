/** How long a plan takes when its setup, work and gate only wait. */
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare, milliseconds, verdict } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";

const [SETUP, WORK, GATE] = [5, 6, 6];
const NAMES = ["a", "b", "c", "d"];
const sleep = (seconds: number) => ["sleep", String(seconds)];

async function land(box, id) {
  const { status, reason } = await box.cosaw("workflow-wait", id);
  if (status !== "merged") throw new Error(reason);
}

async function finishingTogether(max_gates: number, secondsApart = 0) {
  await using box = await createSandbox({ claude: fakeAgent(), config: { gate: sleep(GATE), max_gates } });
  const brief = (name) =>
    `RUN: touch ${name}; until test -e ~/go; do sleep 0.02; done; sleep ${NAMES.indexOf(name) * secondsApart}`;
  const { id } = await box.startPlan(NAMES.map((name) => ({ phase: name, slug: "x", brief: brief(name) })));
  for (const name of NAMES) await box.taskBecomes(`phase-${name}-x`, "running");
  writeFileSync(join(box.home, "go"), "");
  return (await milliseconds(() => land(box, id))) - (NAMES.length - 1) * secondsApart * 1000;
}

async function twoRounds(max_gates: number) {
  await using box = await createSandbox({
    claude: fakeAgent(),
    config: { setup: sleep(SETUP), gate: sleep(GATE), max_gates },
  });
  const phase = (name, after) => ({ phase: name, slug: "x", after, brief: `RUN: sleep ${WORK}; touch ${name}` });
  const phases = [...NAMES.map((name) => phase(name, [])), ...NAMES.map((name) => phase(`${name}2`, NAMES))];
  return await milliseconds(async () => land(box, (await box.startPlan(phases)).id));
}

async function gateRunsForOnePhase() {
  await using box = await createSandbox({ claude: fakeAgent(), config: { gate: ["sh", "-c", "echo >> ~/runs"] } });
  await land(box, (await box.startPlan([{ phase: 1, slug: "x", brief: "RUN: touch a" }])).id);
  return statSync(join(box.home, "runs")).size;
}

const TARGETS = [
  { gates: 1, together: 2.5, rounds: 1.6 },
  { gates: 4, together: 1.5, rounds: 1.3 },
];

await benchmark(async () => {
  verdict("gate runs for a one-phase plan", await gateRunsForOnePhase(), 1, "");
  for (const { gates, together, rounds } of TARGETS) {
    const against = `against one gate run, with max_gates ${gates}`;
    compare(`four phases that finish together, ${against}`, await finishingTogether(gates), GATE * 1000, together);
    compare(
      `four that finish a second apart, from the last, ${against}`,
      await finishingTogether(gates, 1),
      GATE * 1000,
      together,
    );
    const criticalPath = 2 * (SETUP + WORK + GATE) * 1000;
    compare(
      `two rounds of four, against the critical path, with max_gates ${gates}`,
      await twoRounds(gates),
      criticalPath,
      rounds,
    );
  }
});
