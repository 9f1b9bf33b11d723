import { Exit, MixError } from "./error.ts";
import { State } from "./evaluator/state.ts";
import { defineFunction, executeBlock } from "./evaluator/statements.ts";
import type { ScriptHost } from "./host.ts";
import { findMissingBuiltin } from "./missing-builtins.ts";
import { parseProgram } from "./parser/statements.ts";
import { type Report, reportRuntimeError, reportSyntaxError, type ScriptFailure } from "./report.ts";
import { MixSyntaxError, Source } from "./syntax/source.ts";

export interface ScriptEnd {
  exitCode: number;
  failure?: ScriptFailure;
}

function interpret(state: State): void {
  const { source, host } = state;
  const { body, legacyClosers } = parseProgram(source);
  const missing = findMissingBuiltin(body);
  if (missing) {
    state.at = missing.at;
    throw new MixError(missing.message, "FUNCTION_UNDEFINED", { hint: "Nothing was run." });
  }
  for (const { text, at } of legacyClosers) {
    host.write("stderr", `Warning at line ${source.positionOf(at).line}: '${text}' is deprecated; use 'end'\n`);
  }
  for (const [index, word] of [host.name, ...host.args].entries()) state.globals.set(String(index), word);
  for (const statement of body) if (statement.kind === "function") defineFunction(state, statement);
  state.returned(executeBlock(state, body));
}

/**
 * Parses a script and runs it to its end, blocking all the while. Nothing here bounds its time or
 * memory, so a server runs it in a process of its own.
 */
export function runScript(text: string, host: ScriptHost): ScriptEnd {
  const source = new Source(text);
  const state = new State(source, { ...host, env: { ...host.env } });
  const fail = ({ failure, text }: Report): ScriptEnd => {
    host.write("stderr", `${text}\n`);
    return { exitCode: 1, failure };
  };
  try {
    interpret(state);
    return { exitCode: 0 };
  } catch (thrown) {
    const error = state.locate(thrown);
    if (error instanceof Exit) return { exitCode: error.code };
    if (error instanceof MixSyntaxError) return fail(reportSyntaxError(source, error));
    if (error instanceof MixError) return fail(reportRuntimeError(source, error));
    throw error;
  }
}
