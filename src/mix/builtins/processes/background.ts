import { endGroupsBlocking } from "../../../host/blocking.ts";
import { startInBackground } from "../../../host/jobs/index.ts";
import type { Output, Stage } from "../../../host/jobs/job.ts";
import { isRunning } from "../../../host/processes/index.ts";
import type { ScriptHost } from "../../host.ts";
import { locate } from "../../paths.ts";
import { perScript } from "../../resources.ts";
import { MixList } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import { commandOf, SETTING_OPTIONS, stageOf } from "./stages.ts";

const GRACE_MS = 2000;
const LARGEST_PID = 2 ** 31 - 1;
const LARGEST_SIGNAL = 64;
const SIGTERM = 15;

/** The leaders of the groups that end with the script. */
const dependantsOf = perScript<number[]>(
  () => [],
  (leaders) => endGroupsBlocking(leaders, GRACE_MS),
);

function spawnLine(args: Arguments, host: ScriptHost): number {
  const command = commandOf(args, new MixList(["/bin/sh", "-c", args.string(0)]));
  const logOf = (index: number): Output => {
    return args.has(index) ? { file: locate(host, args.string(index)), append: false, mode: 0o666 } : "null";
  };
  const stage: Stage = { command, cwd: host.cwd, env: host.env, stdin: "null", stdout: logOf(1), stderr: logOf(2) };
  return args.attempt(() => startInBackground(stage, false));
}

function spawnProgram(args: Arguments, host: ScriptHost): number {
  if (args.has(2)) throw args.error("a list takes only a map of options after it", "ARITY_MISMATCH");
  const options = args.options(1, ["detach", "die_with_parent", ...SETTING_OPTIONS, "stdout", "stderr"]);
  const [outlives, dependent] = [options.bool("detach"), options.bool("die_with_parent")];
  if (outlives && dependent) throw options.error("choose either 'detach' or 'die_with_parent'");
  const stage = stageOf(args.value(0), options, host, ["null", "inherit"]);
  const pid = args.attempt(() => startInBackground(stage, outlives || dependent));
  if (dependent) dependantsOf(host).push(pid);
  return pid;
}

function kill(args: Arguments): boolean {
  const pid = args.integerWithin(0, -LARGEST_PID, LARGEST_PID);
  // These two come from a failed look-up far more often than from a wish to signal everything.
  if (pid === 0 || pid === -1) throw args.error(`${pid} names no single process or group`, "VALUE_OUT_OF_RANGE");
  const signal = args.has(1) ? args.integerWithin(1, 0, LARGEST_SIGNAL) : SIGTERM;
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

export const BACKGROUND: BuiltinTable = {
  spawn: takes([1, 3], (args, host) => (args.value(0) instanceof MixList ? spawnProgram : spawnLine)(args, host)),
  kill: takes([1, 2], kill),
  process_alive: takes(1, (args) => {
    const pid = args.integerWithin(0, -LARGEST_PID, LARGEST_PID);
    return pid > 0 && isRunning(pid);
  }),
};
