/** The log tools on 1 GB against 1 MB, through the compiled binary. Needs Linux, and 1 GB free in /tmp. */
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startBridge } from "../cosmix/support/bridge.ts";
import { removeScratch } from "../support/scratch.ts";

const LINE = "[2026-09-10T08:15:42.123Z] maild → indexd  indexd.search  wire=1204B\n";
const MEGABYTE = Buffer.from(LINE.repeat(Math.ceil(2 ** 20 / Buffer.byteLength(LINE))));
const TAIL_ROUNDS = 200;

async function milliseconds(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const peakMegabytes = (pid) => readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1] / 1024;

function report(what, ratio, target, detail) {
  console.log(
    `${ratio <= target ? "ok  " : "MISS"} ${what}: ${ratio.toFixed(2)} (target ≤ ${target}; ${detail})`,
  );
  if (ratio > target) process.exitCode = 1;
}

async function measure(bridge) {
  const folder = bridge.env.COSMIX_LOG_DIR;
  mkdirSync(folder);
  appendFileSync(join(folder, "small"), MEGABYTE);
  for (let written = 0; written < 1024; written++) appendFileSync(join(folder, "large"), MEGABYTE);

  const tails = { small: [], large: [] };
  for (let round = 0; round < TAIL_ROUNDS; round++) {
    for (const file in tails) tails[file].push(await milliseconds(() => bridge.ok("log_tail", { file })));
  }
  const [small, large] = [median(tails.small), median(tails.large)];
  report("tail time, 1 GB / 1 MB", large / small, 1.5, `${large.toFixed(1)} ms / ${small.toFixed(1)} ms`);

  const miss = (file) => milliseconds(() => bridge.ok("log_search", { file, pattern: "indexd.store" }));
  await miss("small");
  const before = peakMegabytes(bridge.pid);
  const seconds = (await miss("large")) / 1000;
  const after = peakMegabytes(bridge.pid);
  const detail = `${after.toFixed(0)} MB / ${before.toFixed(0)} MB; all of it read in ${seconds.toFixed(1)} s`;
  report("search peak memory, 1 GB / 1 MB", after / before, 1.5, detail);
}

try {
  await using bridge = await startBridge();
  await measure(bridge);
} finally {
  removeScratch();
}
