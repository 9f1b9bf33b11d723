/** Usage: bun test/bench/chaos.bench.ts [runs] [first seed] [sandbox]. Every tenth run uses the real Claude Code. */
import { runChaos } from "../support/chaos/kills.ts";
import { removeScratch } from "../support/scratch.ts";

const [runs = 100, firstSeed = 1] = process.argv.slice(2).map(Number);
const kills = [];
let next = firstSeed;
let failures = 0;

async function work() {
  for (let seed = next++; seed < firstSeed + runs; seed = next++) {
    const outcome = await runChaos(seed, { real: seed % 10 === 0, confined: process.argv[4] === "sandbox" }).catch(
      (error) => ({
        kills: [],
        broken: [String(error)],
      }),
    );
    kills.push(...outcome.kills);
    if (outcome.broken.length === 0) continue;
    failures++;
    console.log(`seed ${seed} (killed ${outcome.kills.join(", ")}) broke: ${outcome.broken.join("; ")}`);
  }
}

await Promise.all(Array.from({ length: 4 }, work));
removeScratch();
const tally = [...Map.groupBy(kills, (victim) => victim)].map(([victim, all]) => `${victim} ${all.length}`);
console.log(
  `${runs - failures} of ${runs} runs kept every promise (target: all), through ${kills.length} kills: ${tally.join(", ")}`,
);
process.exit(failures === 0 ? 0 : 1);
