/** Usage: bun test/bench/chaos.bench.ts [runs] [first seed]. The seed also chooses the real Claude Code, or the sandbox. */
import { runChaos } from "../support/chaos/kills.ts";
import { removeScratch } from "../support/scratch.ts";

const AT_ONCE = 4;
const [runs = 100, firstSeed = 1] = process.argv.slice(2).map(Number);
const outcomes = [];
let next = firstSeed;

async function work() {
  for (let seed = next++; seed < firstSeed + runs; seed = next++) {
    const setting = { real: seed % 50 === 10, confined: seed % 10 === 5 };
    const outcome = await runChaos(seed, setting).catch((error) => ({ kills: [], seen: [], broken: [String(error)] }));
    outcomes.push({ ...outcome, setting });
    if (outcome.broken.length === 0) continue;
    const circumstances = `${JSON.stringify(outcome.conditions)}, killed ${outcome.kills.join(", ")}`;
    console.log(`seed ${seed} (${circumstances}) broke: ${outcome.broken.join("; ")}`);
  }
}

const tally = (names: string[]) =>
  [...Map.groupBy(names, (name) => name)].map(([name, all]) => `${name} ${all.length}`).join(", ");

await Promise.all(Array.from({ length: AT_ONCE }, work));
removeScratch();
const kept = outcomes.filter(({ broken }) => broken.length === 0).length;
const kills = outcomes.flatMap((outcome) => outcome.kills);
const met = outcomes.flatMap(({ seen, setting, conditions }) => [
  ...seen,
  ...(conditions?.neighbours === "queued" ? ["the backlog"] : []),
  ...(setting.real ? ["the real Claude Code"] : []),
  ...(setting.confined ? ["the sandbox"] : []),
]);
console.log(`${kept} of ${runs} runs kept every promise (target: all), through ${kills.length} kills: ${tally(kills)}`);
console.log(`Runs that met each of these: ${tally(met)}`);
process.exit(kept === runs ? 0 : 1);
