import { MixError } from "../error.ts";
import { refuseMissingBuiltins } from "../missing-builtins.ts";
import { parseProgram } from "../parser/statements.ts";
import type { Loader, Program, StatementOf } from "../parser/tree.ts";
import { systemReason } from "../paths.ts";
import { lineName } from "../report.ts";
import { findScriptFile, readScriptFile, type ScriptFile } from "../script-file.ts";
import { MixSyntaxError } from "../syntax/source.ts";
import { textOf } from "../values/text.ts";
import { MixMap, type Value } from "../values/value.ts";
import { evaluate } from "./expressions.ts";
import { Scope } from "./scope.ts";
import { Jump, type Outcome, type State } from "./state.ts";
import { defineFunction, executeBlock } from "./statements.ts";

const MAX_NESTED_MODULES = 64;
/** Private names, and what the engine itself sets. */
const NOT_EXPORTED = /^(_.*|rc|result|status|event)$/;

/** Runs a file's top level, with its functions hoisted. */
export function runProgram(state: State, { body, legacyClosers }: Program): Outcome {
  for (const { text, at } of legacyClosers) {
    const place = lineName(state.file, state.file.source.positionOf(at).line);
    state.host.write("stderr", `Warning at ${place}: '${text}' is deprecated; use 'end'\n`);
  }
  for (const statement of body) if (statement.kind === "function") defineFunction(state, statement);
  return executeBlock(state, body);
}

function loading<Result>(loader: Loader, name: string, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    const fatal = error instanceof MixSyntaxError && error.leftOut;
    throw new MixError(`${loader}: '${name}': ${systemReason(error)}`, undefined, { fatal });
  }
}

function find(state: State, loader: Loader, name: string): string {
  return loading(loader, name, () => findScriptFile(state.host, state.file, loader, name));
}

function read(state: State, loader: Loader, path: string): { file: ScriptFile; program: Program } {
  const file = loading(loader, path, () => readScriptFile(path));
  const program = loading(loader, path, () => parseProgram(file.source));
  const isDefined = (name: string): boolean => state.findFunction(name) !== undefined;
  refuseMissingBuiltins(state.host, file, program.body, isDefined);
  return { file, program };
}

function exportsOf({ functions, globals }: Scope): MixMap {
  const entries: [string, Value][] = [...functions, ...globals];
  return new MixMap(new Map(entries.filter(([name]) => !NOT_EXPORTED.test(name))));
}

function runModule(state: State, path: string): Value {
  const { file, program } = read(state, "require", path);
  // Without `$0`, by which a file can tell whether it was run or required.
  const scope = new Scope([]);
  const exported = state.enter("<module>", { file, scope }, scope.globals, () => {
    const outcome = runProgram(state, program);
    return outcome instanceof Jump ? state.returned(outcome) : exportsOf(scope);
  });
  scope.outer = state.main;
  return exported;
}

/** A module's exports. It runs once, in a scope of its own. */
export function requireModule(state: State, name: string): Value {
  const path = find(state, "require", name);
  const known = state.modules.get(path);
  if (known !== undefined) return known;
  const chain = state.modulesLoading;
  if (chain.includes(path)) {
    throw new MixError(`require: circular dependency: ${[...chain.slice(chain.indexOf(path)), path].join(" -> ")}`);
  }
  if (chain.length >= MAX_NESTED_MODULES) throw new MixError(`require: nested deeper than ${MAX_NESTED_MODULES}`);
  chain.push(path);
  try {
    const exported = runModule(state, path);
    state.modules.set(path, exported);
    return exported;
  } finally {
    chain.pop();
  }
}

/** `include` and `source` run a file in the scope that asks for it: the first once, the second each time. */
export function executeLoad(state: State, { loader, path: written, at }: StatementOf<"load">): void {
  const name = textOf(evaluate(state, written));
  state.at = at;
  const { scope, locals } = state;
  const path = find(state, loader, name);
  if (loader === "include" && scope.included.has(path)) return;
  const { file, program } = read(state, loader, path);
  // Noted first, so that two files may include each other.
  if (loader === "include") scope.included.add(path);
  try {
    state.enter(`<${loader}>`, { file, scope }, locals, () => state.returned(runProgram(state, program)));
  } catch (error) {
    if (loader === "include") scope.included.delete(path);
    throw error;
  }
}
