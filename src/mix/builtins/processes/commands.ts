import type { BlockingResult } from "../../../host/blocking.ts";
import { MixError } from "../../error.ts";
import type { ScriptHost } from "../../host.ts";
import { runProgram, runShell } from "../../shell.ts";
import { textOf } from "../../values/text.ts";
import { trimText } from "../../values/unicode.ts";
import { MixMap, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import { sanitize } from "../text/escapes.ts";
import { signalNumber, stderrTail } from "./results.ts";
import { commandOf, SETTING_OPTIONS, settingOf, timeoutOf } from "./stages.ts";

/** The builtins that report a command's end as one number, as a shell does. */

function statusOf(result: BlockingResult): number {
  if (result.timedOut) return -1;
  return result.code ?? 128 + (signalNumber(result) ?? 0);
}

function runLine(args: Arguments, host: ScriptHost): BlockingResult {
  const timeoutMs = timeoutOf(args.options(1, ["timeout"]), 0);
  return runShell(host, args.text(0), { capture: "both", timeoutMs });
}

function run(args: Arguments, host: ScriptHost): Value {
  const result = runLine(args, host);
  const { stdout, stderr, timedOut } = result;
  const rc = statusOf(result);
  if (rc === 0) return trimText(stdout, "end");
  const outcome = timedOut ? `timed out after ${textOf(args.map(1).lookUp("timeout"))}s` : `failed (rc=${rc})`;
  const message = `run: '${sanitize(args.text(0))}' ${outcome}${stderrTail(stderr)}`;
  throw new MixError(message, "USER_DIE", { details: MixMap.of({ rc, stderr }) });
}

function runForStatus(args: Arguments, host: ScriptHost): Value {
  const result = runLine(args, host);
  return MixMap.of({
    rc: statusOf(result),
    stdout: trimText(result.stdout, "end"),
    stderr: trimText(result.stderr, "end"),
    timed_out: result.timedOut,
    interrupted: false,
  });
}

function runStream(args: Arguments, host: ScriptHost): number {
  const command = commandOf(args, args.value(0));
  return statusOf(runProgram(host, command, { capture: "none", ...settingOf(args.options(1, SETTING_OPTIONS), host) }));
}

export const COMMANDS: BuiltinTable = {
  run: takes([1, 2], run),
  run_rc: takes([1, 2], runForStatus),
  run_stream: takes([1, 2], runStream),
};
