import { expect, test } from "bun:test";
import { join } from "node:path";
import { acquireLock, isLocked } from "../../src/host/flock.ts";
import { start } from "../../src/host/program.ts";
import { scratchFolder } from "../support/scratch.ts";

test("a lock excludes other processes, and dies with its holder", async () => {
  const path = join(scratchFolder(), "lock");
  const hold = `require(${JSON.stringify(join(import.meta.dir, "../../src/host/flock.ts"))}).tryLock(process.argv[1]); console.log("held"); setTimeout(() => {}, 60_000);`;
  const holder = start([process.execPath, "-e", hold, path], {
    stdin: "ignore",
    stdout: "pipe",
    stderr: "inherit",
  });
  await holder.stdout.getReader().read();
  expect(isLocked(path)).toBe(true);
  const waiting = acquireLock(path);
  holder.kill("SIGKILL");
  (await waiting)[Symbol.dispose]();
  expect(isLocked(path)).toBe(false);
});
