import { expect, test } from "bun:test";
import { join } from "node:path";
import { isLocked } from "../../src/host/flock.ts";
import { isRunning } from "../../src/host/processes/index.ts";
import { scratchFolder } from "../support/scratch.ts";
import { runMix } from "./run.ts";

test("panic passes every catch and finally", () => {
  const end = runMix('try panic("why") catch $m print 1 finally print 2 end');
  expect(end).toEqual({ stdout: "", stderr: "panic: why\n", exitCode: 101 });
});

test("a script's locks and dependent programs end with it", () => {
  const cwd = scratchFolder("mix");
  const { stdout } = runMix('flock("lock"); print spawn(["sleep", "600"], {die_with_parent: true}); exit(1)', { cwd });
  expect(stdout).toMatch(/^\d+\n$/);
  expect(isRunning(Number(stdout))).toBe(false);
  expect(isLocked(join(cwd, "lock"))).toBe(false);
});
