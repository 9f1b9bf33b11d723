/** The log tools on 1 GB against 1 MB, through the compiled binary. Needs Linux, and 1 GB free in /tmp. */
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startBridge } from "../cosmix/support/bridge.ts";
import { benchmark, compare, interleave, milliseconds } from "../support/measure.ts";

const LINE = "[2026-09-10T08:15:42.123Z] maild → indexd  indexd.search  wire=1204B\n";
const MEGABYTE = Buffer.from(LINE.repeat(Math.ceil(2 ** 20 / Buffer.byteLength(LINE))));
const TAIL_ROUNDS = 200;

const peakMegabytes = (pid) => readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1] / 1024;

async function measure(bridge) {
  const folder = bridge.env.COSMIX_LOG_DIR;
  mkdirSync(folder);
  appendFileSync(join(folder, "small"), MEGABYTE);
  for (let written = 0; written < 1024; written++) appendFileSync(join(folder, "large"), MEGABYTE);

  const tail = (file) => () => milliseconds(() => bridge.ok("log_tail", { file }));
  const { small, large } = await interleave(TAIL_ROUNDS, { small: tail("small"), large: tail("large") });
  compare("tail time, 1 GB against 1 MB", large, small, 1.5);

  const miss = (file) => milliseconds(() => bridge.ok("log_search", { file, pattern: "indexd.store" }));
  await miss("small");
  const before = peakMegabytes(bridge.pid);
  const seconds = (await miss("large")) / 1000;
  const after = peakMegabytes(bridge.pid);
  compare(`peak memory of a search of 1 GB, in ${seconds.toFixed(1)} s, against 1 MB`, after, before, 1.5, "MB");
}

await benchmark(async () => {
  await using bridge = await startBridge();
  await measure(bridge);
});
