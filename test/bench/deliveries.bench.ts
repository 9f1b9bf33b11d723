/** Usage: bun test/bench/deliveries.bench.ts [agent kinds] [--count deliveries] [--burners busy loops]. */
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { deliverUnderLoad } from "../support/deliveries.ts";
import { removeScratch } from "../support/scratch.ts";

const DELIVERIES = { claude: 200, codex: 100, gemini: 100, opencode: 100 };
const { values, positionals: named } = parseArgs({
  options: { count: { type: "string" }, burners: { type: "string" } },
  allowPositionals: true,
});
const burners = Number(values.burners ?? availableParallelism());

let isWhole = true;
for (const [kind, usual] of Object.entries(DELIVERIES)) {
  if (named.length > 0 && !named.includes(kind)) continue;
  const deliveries = Number(values.count ?? usual);
  const { counts, escalations } = await deliverUnderLoad({ kind, agents: 4, deliveries, burners });
  const once = counts.filter((count) => count === 1).length;
  isWhole &&= once === deliveries;
  console.log(
    `${kind}: ${once} of ${deliveries} deliveries arrived whole and exactly once (target: all), beside ${burners} busy loops; ${escalations} escalations`,
  );
}
removeScratch();
process.exit(isWhole ? 0 : 1);
