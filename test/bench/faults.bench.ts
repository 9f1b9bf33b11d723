/**
 * Every kind of fault at every step of every scenario. A case is named `<scenario> <kind> <step>`.
 *
 * Usage: bun test/bench/faults.bench.ts [--match <regex>] [--sample <count>] [--seed <n>] [--jobs <n>] [--list]
 *        bun test/bench/faults.bench.ts <scenario> [<kind> <step>]
 */
import { parseArgs } from "node:util";
import { FAULT_KINDS, type Fault, runScenario } from "../support/chaos/faults.ts";
import { SCENARIOS } from "../support/chaos/scenarios.ts";
import { benchmark, verdict } from "../support/measure.ts";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    match: { type: "string", default: "" },
    sample: { type: "string", default: "Infinity" },
    seed: { type: "string", default: "1" },
    jobs: { type: "string", default: "1" },
    list: { type: "boolean" },
  },
});

interface Case {
  scenario: string;
  fault?: Fault;
}

const nameOf = ({ scenario, fault }: Case) => (fault ? `${scenario} ${fault.kind} ${fault.step}` : scenario);
const tally = { kept: 0, broke: 0, unreached: 0 };

async function attempt(each: Case, { explain = false } = {}) {
  const { scenario, fault } = each;
  const { broken, steps, struck, diary } = await runScenario(scenario, fault).catch((error) => ({
    broken: [String(error)],
    steps: [],
    struck: undefined,
    diary: [],
  }));
  const unbroken = fault && !struck ? "unreached" : "kept";
  const result = broken.length > 0 ? "broke" : unbroken;
  tally[result]++;
  console.log(`${result.padEnd(9)} ${nameOf(each)}`);
  if (result !== "broke" && !explain) return steps;
  const args = fault ? [scenario, fault.kind, Bun.$.escape(fault.step)] : [scenario];
  const lines = [...diary.map((line) => `  ${line}`), ...broken, `bun test/bench/faults.bench.ts ${args.join(" ")}`];
  for (const line of lines) console.log(`    ${line}`);
  return steps;
}

/** A run without a fault tells which steps there are. */
async function enumerate() {
  const cases: Case[] = [];
  for (const scenario of Object.keys(SCENARIOS)) {
    const steps = await attempt({ scenario });
    cases.push(...steps.flatMap((step) => FAULT_KINDS.map((kind) => ({ scenario, fault: { kind, step } }))));
  }
  return cases;
}

async function runSlice() {
  const all = await enumerate();
  const matching = all.filter((each) => new RegExp(options.match).test(nameOf(each)));
  console.log(`${matching.length} of ${all.length} cases match.`);
  if (options.list) return console.log(matching.map(nameOf).join("\n"));
  // Shuffled, so that a sample, or a run that is stopped early, is spread over all of them.
  const rank = (each: Case) => Bun.hash.crc32(Bun.SHA1.hash(`${options.seed} ${nameOf(each)}`));
  const queue = matching.toSorted((a, b) => rank(a) - rank(b)).slice(0, Number(options.sample));
  const work = async () => {
    for (let next = queue.shift(); next; next = queue.shift()) await attempt(next);
  };
  await Promise.all(Array.from({ length: Number(options.jobs) }, work));
}

async function runOne([scenario, kind, step = ""]: string[]) {
  if (!SCENARIOS[scenario]) throw new Error(`The scenarios are: ${Object.keys(SCENARIOS).join(", ")}`);
  const known = FAULT_KINDS.find((each) => each === kind);
  if (kind && !known) throw new Error(`The kinds of fault are: ${FAULT_KINDS.join(", ")}`);
  await attempt({ scenario, fault: known && { kind: known, step } }, { explain: true });
}

await benchmark(async () => {
  await (positionals.length > 0 ? runOne(positionals) : runSlice());
  console.log(`${tally.kept} runs kept every promise. In ${tally.unreached} more, the step did not come up.`);
  verdict("Runs that broke a promise", tally.broke, 0, "");
});
