import { afterEach, beforeEach, setDefaultTimeout } from "bun:test";
import { readFileSync } from "node:fs";

// Bun reads these two limits only from flags, so they are set here, where a bare `bun test` gets them too.

/** A limit on hangs, not a measure of speed: these tests start real programs on hosts that may be busy. */
const TIMEOUT_MS = 180_000;
/** Bun would start twenty tests of a file at once, each with agents of its own, which poll while they wait for the CPU. */
const TESTS_AT_ONCE = 2;
const LONGEST_QUEUE_MS = 3_600_000;

/** Bun forgets the default timeout after each file, so it is set again as each one loads. */
export function limitTime() {
  setDefaultTimeout(TIMEOUT_MS);
  Bun.plugin({
    name: "default timeout",
    setup(build) {
      build.onLoad({ filter: /\.test\.ts$/ }, ({ path }) => {
        setDefaultTimeout(TIMEOUT_MS);
        return { contents: readFileSync(path, "utf8"), loader: "ts" };
      });
    },
  });
}

/** A test waits for its place in a hook, so the wait does not count against its timeout. */
export function limitConcurrency() {
  const waiting: (() => void)[] = [];
  let unfinished = 0;
  beforeEach(async () => {
    if (++unfinished > TESTS_AT_ONCE) await new Promise<void>((admit) => waiting.push(admit));
  }, LONGEST_QUEUE_MS);
  afterEach(() => {
    unfinished--;
    waiting.shift()?.();
  });
}
