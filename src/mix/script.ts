import { Abort, Exit, MixError } from "./error.ts";
import { runProgram } from "./evaluator/modules.ts";
import { State } from "./evaluator/state.ts";
import type { ScriptHost } from "./host.ts";
import { refuseMissingBuiltins } from "./missing-builtins.ts";
import { parseProgram } from "./parser/statements.ts";
import { type Report, reportRuntimeError, reportSyntaxError, type ScriptFailure } from "./report.ts";
import { releaseResources } from "./resources.ts";
import { entryFile } from "./script-file.ts";
import { MixSyntaxError } from "./syntax/source.ts";

export interface ScriptEnd {
  exitCode: number;
  failure?: ScriptFailure;
}

function interpret(state: State): void {
  const program = parseProgram(state.file.source);
  try {
    refuseMissingBuiltins(state.host, state.file, program.body);
  } catch (error) {
    if (error instanceof MixError) error.extra.hint = "Nothing was run.";
    throw error;
  }
  state.returned(runProgram(state, program));
}

function runAndReport(state: State): ScriptEnd {
  const fail = ({ failure, text }: Report): ScriptEnd => {
    state.host.write("stderr", `${text}\n`);
    return { exitCode: 1, failure };
  };
  try {
    interpret(state);
    return { exitCode: 0 };
  } catch (thrown) {
    const error = state.locate(thrown);
    if (error instanceof MixSyntaxError) return fail(reportSyntaxError(state.file.source, error));
    if (error instanceof MixError) return fail(reportRuntimeError(state.file, error));
    throw error;
  }
}

/**
 * Parses a script and runs it to its end, blocking all the while. Nothing here bounds its time or
 * memory, so a server runs it in a process of its own.
 */
export function runScript(text: string, host: ScriptHost): ScriptEnd {
  const state = new State(entryFile(text, host), { ...host, env: { ...host.env } });
  try {
    return runAndReport(state);
  } catch (error) {
    if (error instanceof Exit || error instanceof Abort) return { exitCode: error.code };
    throw error;
  } finally {
    releaseResources(state.host);
  }
}
