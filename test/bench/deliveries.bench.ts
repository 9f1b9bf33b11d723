import { availableParallelism } from "node:os";
import { deliverUnderLoad } from "../support/deliveries.ts";
import { removeScratch } from "../support/scratch.ts";

const DELIVERIES = { claude: 200, codex: 100, gemini: 100, opencode: 100 };
const burners = availableParallelism();
const named = process.argv.slice(2);

let isWhole = true;
for (const [kind, deliveries] of Object.entries(DELIVERIES)) {
  if (named.length > 0 && !named.includes(kind)) continue;
  const { counts, escalations } = await deliverUnderLoad({ kind, agents: 4, deliveries, burners });
  const once = counts.filter((count) => count === 1).length;
  isWhole &&= once === deliveries;
  console.log(
    `${kind}: ${once} of ${deliveries} deliveries arrived whole and exactly once (target: all), beside ${burners} busy loops; ${escalations} escalations`,
  );
}
removeScratch();
process.exit(isWhole ? 0 : 1);
