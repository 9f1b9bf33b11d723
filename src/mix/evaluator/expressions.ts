import { homeFolder } from "../../host/folders.ts";
import { MixError } from "../error.ts";
import type { Expression, ExpressionOf } from "../parser/tree.ts";
import { runShell } from "../shell.ts";
import { readField, readIndex } from "../values/access.ts";
import { OPERATORS, operand } from "../values/operators.ts";
import { joinText, textOf } from "../values/text.ts";
import { trimText } from "../values/unicode.ts";
import { isTruthy, MixList, MixMap, type Value } from "../values/value.ts";
import { send } from "./bus.ts";
import { callByName, callMethod, callValue, makeFunction } from "./calls.ts";
import { Jump, type State } from "./state.ts";
import { execute } from "./statements.ts";

const NOT_A_PATH = "only a dotted path goes here: brackets, calls and operators are not supported; join with '..'";

function evaluateBinary(state: State, node: ExpressionOf<"binary">): Value {
  const left = evaluate(state, node.left);
  if (node.operator === "and") return isTruthy(left) ? evaluate(state, node.right) : left;
  if (node.operator === "or") return isTruthy(left) ? left : evaluate(state, node.right);
  if (node.operator === "??") return left ?? evaluate(state, node.right);
  const right = evaluate(state, node.right);
  state.at = node.at;
  return OPERATORS[node.operator](left, right);
}

function evaluateAccess(state: State, { subject, accessor, at }: ExpressionOf<"access">): Value {
  const container = evaluate(state, subject);
  const index = accessor.kind === "index" ? evaluate(state, accessor.index) : null;
  state.at = at;
  return accessor.kind === "field" ? readField(container, accessor.name) : readIndex(container, index);
}

function interpolate(state: State, { path, fallback, at }: ExpressionOf<"interpolation">): Value {
  const [name = "", ...keys] = path;
  const { env } = state.host;
  let value = state.lookUp(name);
  if (value === undefined && Object.hasOwn(env, name)) value = env[name];
  state.at = at;
  if (value === undefined && !fallback) {
    const advice = /^\w+$/.test(name) ? `give it a fallback: \${${name} ?? "…"}` : NOT_A_PATH;
    throw new MixError(`undefined variable '$${name}' in interpolation (${advice})`, "NAME_UNDEFINED");
  }
  let found = value ?? null;
  for (const key of keys) {
    if (/[[(]/.test(key) && !(found instanceof MixMap && found.entries.has(key)))
      throw new MixError(`cannot interpolate '${path.join(".")}' (${NOT_A_PATH})`);
    found = found instanceof MixMap ? found.lookUp(key) : null;
  }
  if (!fallback) return found;
  const missing = fallback.when === "nil" ? found === null : !isTruthy(found);
  return missing ? evaluate(state, fallback.value) : found;
}

/** Runs a command line for `sh` or `$(…)`, and gives what it captured. */
export function shell(state: State, command: Expression, capture: "none" | "stdout"): string {
  const line = textOf(evaluate(state, command));
  state.at = command.at;
  const { code, stdout } = runShell(state.host, line, { capture });
  state.update("rc", code ?? -1);
  return trimText(stdout, "end");
}

export function evaluateAll(state: State, nodes: readonly Expression[]): Value[] {
  return nodes.map((node) => evaluate(state, node));
}

export function evaluate(state: State, node: Expression): Value {
  switch (node.kind) {
    case "literal":
      return node.value;
    case "variable":
      state.at = node.at;
      return state.read(node.name);
    case "binary":
      return evaluateBinary(state, node);
    case "access":
      return evaluateAccess(state, node);
    case "call":
      return callByName(state, node);
    case "method":
      return callMethod(state, node);
    case "apply":
      return callValue(state, node);
    case "template":
      return evaluateAll(state, node.parts).reduce<string>(joinText, "");
    case "interpolation":
      return interpolate(state, node);
    case "home":
      return homeFolder(state.host.env);
    case "list":
      return new MixList(evaluateAll(state, node.items));
    case "map":
      return new MixMap(new Map(node.entries.map(([key, item]) => [key, evaluate(state, item)])));
    case "not":
      return !isTruthy(evaluate(state, node.operand));
    case "negate": {
      const value = evaluate(state, node.operand);
      state.at = node.at;
      return -operand(value);
    }
    case "ternary":
      return evaluate(state, isTruthy(evaluate(state, node.test)) ? node.whenTrue : node.whenFalse);
    case "lambda":
      return makeFunction(state, node.definition, state.inFunction ? new Map(state.locals) : undefined);
    case "ifValue": {
      const outcome = execute(state, node.statement);
      // An expression cannot hand a jump back, so it travels as an exception as far as the enclosing block.
      if (outcome instanceof Jump) throw outcome;
      return outcome;
    }
    case "capture":
      return shell(state, node.command, "stdout");
    case "send":
      return send(state, evaluate(state, node.target), node.message);
  }
}
