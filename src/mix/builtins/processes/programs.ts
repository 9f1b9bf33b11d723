import type { Job, JobEnd } from "../../../host/jobs/job.ts";
import { timerDelay } from "../../../host/timers.ts";
import type { ScriptHost } from "../../host.ts";
import { MixList, MixMap, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import type { Options } from "../options.ts";
import { DEFAULT_TIMEOUT_SECONDS, maxBytesOf, outputOrRaise, resultFields, runAll, runOne } from "./results.ts";
import { commandOf, entryOf, SETTING_OPTIONS, stageOf, timeoutOf } from "./stages.ts";

const JOB_OPTIONS = ["timeout", "grace", "stdin", "stdout", "stderr", ...SETTING_OPTIONS, "max_output"];
const DEFAULT_AT_ONCE = 8;
const MOST_AT_ONCE = 256;

function jobOf(argv: Value, options: Options, host: ScriptHost): Job {
  const stage = stageOf(argv, options, host);
  const timeoutMs = timeoutOf(options, DEFAULT_TIMEOUT_SECONDS);
  const graceMs = timerDelay(options.amount("grace", 0));
  const echo = options.bool("stream");
  if (graceMs > 0 && timeoutMs === undefined) throw options.error("'grace' follows a deadline, so it needs a timeout");
  if (echo && stage.stdout === "inherit")
    throw options.error("'stream' shows captured output, so stdout cannot be inherited");
  return { stages: [stage], timeoutMs, graceMs, maxBytes: maxBytesOf(options), echo };
}

function resultOf(end: JobEnd): MixMap {
  return MixMap.of(resultFields("PROCESS", end, end.stages[0]?.code === 0 && !end.timedOut));
}

function runArgv(args: Arguments, host: ScriptHost): JobEnd {
  return runOne(args, host, jobOf(args.list(0), args.options(1, [...JOB_OPTIONS, "stream"]), host));
}

function runArgvOrRaise(args: Arguments, host: ScriptHost): Value {
  const end = runArgv(args, host);
  const [program] = commandOf(args, args.value(0));
  const failed = end.stages.find(({ code }) => code !== 0);
  return outputOrRaise(args, "PROCESS", end, resultOf(end), failed && { name: `'${program}'`, stage: failed });
}

function runParallel(args: Arguments, host: ScriptHost): MixList {
  const shared = args.options(1, ["max", "timeout"]);
  const atOnce = shared.count("max", DEFAULT_AT_ONCE);
  if (atOnce === 0) throw shared.invalid("max", "at least 1");
  const jobs = args.list(0).items.map((entry) => {
    const { argv, options } = entryOf(args, entry, JOB_OPTIONS);
    const job = jobOf(argv, options, host);
    return shared.has("timeout") ? { ...job, timeoutMs: timeoutOf(shared, 0) } : job;
  });
  if (jobs.some(({ timeoutMs }) => timeoutMs === undefined)) {
    throw shared.error("every job needs a timeout, since one that never ends would hold up the rest");
  }
  if (jobs.filter(({ stages }) => stages[0]?.stdin === "inherit").length > 1) {
    throw shared.error("only one job may inherit stdin");
  }
  return new MixList(runAll(args, host, jobs, Math.min(atOnce, MOST_AT_ONCE)).map(resultOf));
}

/** Programs without a shell. Failure is data, even the failure to start. */
export const PROGRAMS: BuiltinTable = {
  run_argv: takes([1, 2], (args, host) => resultOf(runArgv(args, host))),
  run_argv_must: takes([1, 2], runArgvOrRaise),
  run_parallel: takes([1, 2], runParallel),
};
