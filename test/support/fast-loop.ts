import { basename } from "node:path";

/** Set by `bun run test:fast`. */
const isFastLoop = process.env.COSAW_TEST_FAST === "1";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const SLOW_PROGRAMS = /^(claude|nats-server|chrom(e|ium))/;

/** Fails a test of the fast loop that asks for something which the loop promises to do without. */
export function refuseInFastLoop(what: string) {
  if (!isFastLoop) return;
  throw new Error(
    `This test asks for ${what}, which the fast loop does without. ` +
      "Move it to test/e2e, or list its file in scripts/slow-tests.ts.",
  );
}

/** Catches the tests that start such a program, or reach another host, without going through test/support. */
export function guardFastLoop() {
  if (!isFastLoop) return;
  const { spawn } = Bun;
  Bun.spawn = (command, options) => {
    const [program, ...args] = command.cmd ?? command;
    if (SLOW_PROGRAMS.test(basename(program))) refuseInFastLoop(basename(program));
    if (args.includes("--compile")) refuseInFastLoop("a compiled binary");
    return spawn(command, options);
  };
  const { fetch } = globalThis;
  globalThis.fetch = async (target, options) => {
    const { hostname } = new URL(target.url ?? target);
    if (hostname && !LOOPBACK.test(hostname)) refuseInFastLoop(`the network (${hostname})`);
    return fetch(target, options);
  };
}
