import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../src/host/files.ts";
import { scratchFolder } from "./scratch.ts";
import { until } from "./until.ts";

/** Holds other processes at one point until the test lets each go, so that they overlap on a host of any speed. */
export function createBarrier() {
  const [arrivals, passes] = [scratchFolder("arrivals"), scratchFolder("passes")];
  const held = () => listFolder(arrivals).filter((name) => !listFolder(passes).includes(name));
  return {
    /** A shell line that waits at the barrier. */
    wait: (name: string) => `touch ${arrivals}/${name}; until [ -e ${passes}/${name} ]; do sleep 0.05; done`,
    holds: (count: number) => until(`${count} to wait at the barrier`, () => held().length >= count),
    releaseOne: () => writeFileSync(join(passes, held()[0]), ""),
  };
}
