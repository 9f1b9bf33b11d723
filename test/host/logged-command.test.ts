import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LOG_LIMITS } from "../../src/host/log-keeper.ts";
import { runLogged } from "../../src/host/logged-command.ts";
import { endMarked } from "../../src/host/processes/index.ts";
import { start } from "../../src/host/program.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";

function place() {
  const cwd = scratchFolder("log");
  const options = { cwd, env: { PATH: process.env.PATH, TEST_MARK: cwd }, log: join(cwd, "log"), timeoutSeconds: 60 };
  return { options, [Symbol.asyncDispose]: () => endMarked("TEST_MARK", cwd) };
}

const sh = (line) => ["sh", "-c", line];

describe.concurrent("a logged command", () => {
  test("has both streams logged in order, with why it failed, and those after it do not run", async () => {
    await using here = place();
    const failing = sh("echo b > /dev/stderr; echo c; exit 3");
    const result = await runLogged([sh("echo a"), failing, sh("echo d")], here.options);
    const expected = `a\nb\nc\n\n[${failing.join(" ")} exited with 3]`;
    expect(result).toEqual({ ok: false, code: 3, timedOut: false, tail: expected });
    expect(readFileSync(here.options.log, "utf8")).toBe(`${expected}\n`);
  });

  test("keeps the start and the end of a flood, and is within the limit all along", async () => {
    await using here = place();
    const flood = "for n in 1 2 3 4 5 6 7 8 9; do yes flood | head -c 4500000; wc -c < log >> sizes; done";
    const { ok, tail } = await runLogged([sh(`echo first; ${flood}; echo last`)], here.options);
    const sizes = readFileSync(join(here.options.cwd, "sizes"), "utf8").trim().split("\n").map(Number);
    expect(Math.max(...sizes, statSync(here.options.log).size)).toBeWithin(LOG_LIMITS.head, LOG_LIMITS.most + 1);
    const [head, end, ...more] = readFileSync(here.options.log, "utf8").split("\n[… output was left out here …]\n");
    expect([ok, head.slice(0, 12), end.slice(-11), more]).toEqual([true, "first\nflood\n", "flood\nlast\n", []]);
    expect(end.length).toBeGreaterThanOrEqual(LOG_LIMITS.end);
    expect(tail).toMatch(/^….{5000,6000}last$/s);
  });

  test.each(["sleep 600", "yes"])("is not held up by a daemon that keeps its output: %s", async (daemon) => {
    await using here = place();
    expect(await runLogged([sh(`echo up; ${daemon} &`)], here.options)).toMatchObject({ ok: true });
    expect(readFileSync(here.options.log, "utf8")).toStartWith("up\n");
  });

  test("leaves a service that can still log once whoever started it is killed", async () => {
    await using here = place();
    const { cwd, log } = here.options;
    const service = sh("(until [ -e go ]; do sleep 0.05; done; echo alive; touch survived) &");
    const script = `
      const { runLogged } = await import(${JSON.stringify(join(import.meta.dir, "../../src/host/logged-command.ts"))});
      await runLogged(${JSON.stringify([service])}, ${JSON.stringify(here.options)});
      process.kill(-process.pid, "SIGKILL");`;
    const starter = start([process.execPath, "--config=/dev/null", "-e", script], { detached: true });
    await starter.exited;
    expect(starter.signalCode).toBe("SIGKILL");
    writeFileSync(join(cwd, "go"), "");
    await until("it to log", () => existsSync(join(cwd, "survived")) && readFileSync(log, "utf8") === "alive\n");
  });
});
