import { availableParallelism } from "node:os";
import { deliverUnderLoad } from "../support/deliveries.ts";
import { removeScratch } from "../support/scratch.ts";

const DELIVERIES = 200;
const burners = availableParallelism();

const { counts, escalations } = await deliverUnderLoad({ agents: 4, deliveries: DELIVERIES, burners });
removeScratch();
const once = counts.filter((count) => count === 1).length;
console.log(
  `${once} of ${DELIVERIES} deliveries arrived whole and exactly once (target: all), beside ${burners} busy loops; ${escalations} escalations`,
);
process.exit(once === DELIVERIES ? 0 : 1);
