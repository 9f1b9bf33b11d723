import { expect, test } from "bun:test";
import { join } from "node:path";
import { ROOT } from "../../scripts/compile.ts";
import { SLOW_TESTS } from "../../scripts/slow-tests.ts";
import { run } from "../../src/host/program.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const support = (name) => JSON.stringify(join(ROOT, "test/support", name));

/** Runs these test files with the project's preload, and returns Bun's report. */
async function reportOn(files, flags = [], env = {}) {
  const cwd = scratchFolder();
  writeFiles(cwd, { ...files, "bunfig.toml": `[test]\npreload = [${support("preload.ts")}]` });
  return (await run([process.execPath, "test", ...flags], { cwd, env: { HOME: cwd, ...env } })).stderr;
}

test.each(SLOW_TESTS)("the slow tests %s exist", (pattern) => {
  expect([...new Bun.Glob(pattern).scanSync(ROOT)]).not.toEqual([]);
});

test("in the fast loop, a test that asks for something slow fails, and is told where it belongs", async () => {
  const source = `import { compiledBinary } from ${support("binary.ts")};
    test("binary", () => compiledBinary("cosaw-mcp"));
    test("agent", () => Bun.spawn(["/nowhere/claude"]));
    test("NATS", () => Bun.spawn({ cmd: ["/nowhere/nats-server"] }));
    test("loopback", async () => {
      await using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
      await fetch(server.url);
    });`;
  const report = await reportOn({ "a.test.ts": source }, [], { COSAW_TEST_FAST: "1" });
  const asked = [...report.matchAll(/^error: This test asks for (.*), which .* scripts\/slow-tests\.ts/gm)];
  expect(asked.map(([, what]) => what)).toEqual(["the compiled cosaw-mcp", "claude", "nats-server"]);
  expect(report).toContain(" 1 pass\n 3 fail");
});

test("without any flag of ours, every file has the long timeout, and runs two tests at once", async () => {
  const source = `let [running, most] = [0, 0];
    test.concurrent.each([1, 2, 3, 4, 5, 6, 7])("%d", async () => {
      most = Math.max(most, ++running);
      await Bun.sleep(20);
      running--;
    });
    test("at once", () => expect(most).toBe(2));`;
  // Bun's own timeout is made so short that these tests outlast it.
  const report = await reportOn({ "a.test.ts": source, "b.test.ts": source }, ["--timeout=1"]);
  expect(report).toContain(" 16 pass\n 0 fail");
});
