import { constants } from "node:os";
import type { BlockingResult } from "../../host/blocking.ts";
import { timerDelay } from "../../host/timers.ts";
import { Exit, MixError } from "../error.ts";
import type { ScriptHost } from "../host.ts";
import { type ProgramOptions, runProgram, runShell } from "../shell.ts";
import { textOf } from "../values/text.ts";
import { trimText } from "../values/unicode.ts";
import { MixList, MixMap, type Value } from "../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "./builtin.ts";
import { joinPaths } from "./files.ts";

const RUN_ARGV_TIMEOUT_SECONDS = 30;

/** Zero seconds means no deadline. */
function timeoutOf(args: Arguments, value: Value): number | undefined {
  const seconds = args.numberFrom(value);
  if (!(seconds >= 0)) throw args.error(`the timeout cannot be ${textOf(seconds)}`, "VALUE_OUT_OF_RANGE");
  return timerDelay(seconds) || undefined;
}

function runLine(args: Arguments, host: ScriptHost): BlockingResult & { rc: number } {
  const timeoutMs = timeoutOf(args, args.options(1, ["timeout"]).timeout ?? 0);
  const result = runShell(host, args.text(0), { capture: "both", timeoutMs });
  const signalled = result.signal && 128 + constants.signals[result.signal];
  return { ...result, rc: result.timedOut ? -1 : (signalled ?? result.code ?? -1) };
}

function run(args: Arguments, host: ScriptHost): Value {
  const { rc, stdout, stderr, timedOut } = runLine(args, host);
  if (rc === 0) return trimText(stdout);
  const message = `run: '${args.text(0)}' failed (rc=${rc})${timedOut ? ": timed out" : ""}`;
  throw new MixError(message, undefined, { details: MixMap.of({ rc, stderr }), hint: trimText(stderr) });
}

function programOptions(args: Arguments, host: ScriptHost): ProgramOptions {
  const {
    timeout = RUN_ARGV_TIMEOUT_SECONDS,
    stdin,
    cwd,
    env = new MixMap(),
  } = args.options(1, ["timeout", "stdin", "cwd", "env"]);
  if (!(env instanceof MixMap)) throw args.error("the option 'env' must be a map", "TYPE_MISMATCH");
  return {
    capture: "both",
    timeoutMs: timeoutOf(args, timeout),
    input: stdin === undefined ? undefined : textOf(stdin),
    cwd: cwd === undefined ? host.cwd : joinPaths(host.cwd, textOf(cwd)),
    env: {
      ...host.env,
      ...Object.fromEntries(Array.from(env.entries, ([name, value]) => [name, textOf(value)])),
    },
  };
}

/** Failure is data here, even the failure to start. */
function runArgv(args: Arguments, host: ScriptHost): Value {
  const command = args.list(0).items.map(textOf);
  if (command.length === 0) throw args.error("the list must begin with a program");
  const options = programOptions(args, host);
  const began = performance.now();
  let result: Partial<BlockingResult> = {};
  let failure: MixError | undefined;
  try {
    result = runProgram(host, command, options);
  } catch (error) {
    if (!(error instanceof MixError)) throw error;
    failure = error;
  }
  const { code = null, signal, stdout = "", stderr = "", timedOut = false } = result;
  return MixMap.of({
    ok: code === 0 && !timedOut,
    exit_code: code,
    stdout,
    stderr,
    timed_out: timedOut,
    interrupted: false,
    signal: signal ? constants.signals[signal] : null,
    duration_ms: Math.round(performance.now() - began),
    error_code: failure?.code ?? null,
    error: failure?.message ?? null,
  });
}

export const SYSTEM: BuiltinTable = {
  run: takes(1, run),
  run_rc: takes(1, (args, host) => {
    const { rc, stdout, stderr, timedOut } = runLine(args, host);
    return MixMap.of({
      rc,
      stdout: trimText(stdout),
      stderr: trimText(stderr),
      timed_out: timedOut,
      interrupted: false,
    });
  }),
  run_argv: takes(1, runArgv),
  env: takes(1, (args, { env }) => {
    const value = Object.hasOwn(env, args.text(0)) && env[args.text(0)];
    return value || (args.values.length > 1 ? args.value(1) : "");
  }),
  args: takes(0, (_, host) => new MixList([...host.args])),
  cwd: takes(0, (_, host) => host.cwd),
  exit: takes(0, (args) => {
    throw new Exit(args.has(0) ? args.integer(0) & 0xff : 0);
  }),
  raise: takes(2, (args) => {
    const code = args.text(0);
    if (!/^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$/.test(code)) throw args.error(`the code must be UPPER_SNAKE, not '${code}'`);
    throw new MixError(args.text(1), code, { details: args.has(2) ? args.map(2) : null });
  }),
};
