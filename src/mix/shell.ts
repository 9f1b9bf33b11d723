import { type BlockingOptions, type BlockingResult, runBlocking } from "../host/blocking.ts";
import { messageOf } from "../host/refusal.ts";
import { MixError } from "./error.ts";
import type { ScriptHost } from "./host.ts";

const MAX_CAPTURE_MIB = 64;
export const MAX_CAPTURE_BYTES = MAX_CAPTURE_MIB * 1024 * 1024;

export type ProgramOptions = Pick<BlockingOptions, "capture"> & Partial<Omit<BlockingOptions, "maxBytes">>;

/** Runs a program in the script's folder and environment. */
export function runProgram(host: ScriptHost, command: readonly string[], options: ProgramOptions): BlockingResult {
  let result: BlockingResult;
  try {
    result = runBlocking(command, { cwd: host.cwd, env: host.env, maxBytes: MAX_CAPTURE_BYTES, ...options });
  } catch (error) {
    throw new MixError(`cannot start '${command[0]}': ${messageOf(error)}`, "PROCESS_SPAWN");
  }
  if (!result.overflowed) return result;
  const message = `a command wrote more than ${MAX_CAPTURE_MIB} MiB and was stopped; redirect its output to a file`;
  throw new MixError(message, "VALUE_OUT_OF_RANGE");
}

/** A command line is the script's own code, and the shell is what the language promises to give it to. */
export function runShell(host: ScriptHost, line: string, options: ProgramOptions): BlockingResult {
  return runProgram(host, ["/bin/sh", "-c", line], options);
}
