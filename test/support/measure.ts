import { dirname, join } from "node:path";
import { listFolder } from "../../src/host/files.ts";
import { endMarked } from "../../src/host/processes/index.ts";
import { removeScratch, scratchFolder } from "./scratch.ts";

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function milliseconds(work: () => unknown) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/**
 * The median of what each side returns. The sides take turns, in an order that alternates, so that a busy moment on the
 * host falls on all of them. One more round comes first, to warm the caches, and does not count.
 */
export async function interleave(rounds: number, sides: Record<string, (round: number) => Promise<number>>) {
  const names = Object.keys(sides);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const name of round % 2 ? names : names.toReversed()) samples[name].push(await sides[name](round));
  }
  return Object.fromEntries(names.map((name) => [name, median(samples[name].slice(1))]));
}

/** Prints a figure beside its target. A miss makes the benchmark exit 1. */
export function verdict(what: string, value: number, target: number, unit = "×") {
  const met = value <= target;
  console.log(`${met ? "ok  " : "MISS"} ${what}: ${value.toFixed(2)}${unit} (target ≤ ${target}${unit})`);
  if (!met) process.exitCode = 1;
}

export function compare(what: string, ours: number, theirs: number, target: number, unit = "ms") {
  verdict(`${what} (${ours.toFixed(1)} / ${theirs.toFixed(1)} ${unit})`, ours / theirs, target);
}

/** Agents live in tmux, where Ctrl-C does not reach them. Each has a scratch folder for its home. */
async function abandon() {
  const root = dirname(scratchFolder());
  await Promise.all(listFolder(root).map((name) => endMarked("HOME", join(root, name))));
  removeScratch();
  process.exit(1);
}

export async function benchmark(measure: () => Promise<void>) {
  process.on("SIGINT", abandon).on("SIGTERM", abandon);
  try {
    await measure();
  } finally {
    removeScratch();
  }
}
