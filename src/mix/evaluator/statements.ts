import { Exit, MixError } from "../error.ts";
import type { Block, Statement, StatementOf } from "../parser/tree.ts";
import { writePath } from "../values/access.ts";
import { equalScalars } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { isTruthy, MixMap } from "../values/value.ts";
import { executeAlias } from "./alias.ts";
import { emit, send } from "./bus.ts";
import { makeFunction } from "./calls.ts";
import { evaluate, evaluateAll, shell } from "./expressions.ts";
import { executeCount, executeEach, executeWhile } from "./loops.ts";
import { executeLoad } from "./modules.ts";
import { executeParse } from "./parse.ts";
import { Jump, type Outcome, type State } from "./state.ts";
import { executeTry } from "./try.ts";

/** Ends with the last statement's value, or with the first jump. */
export function executeBlock(state: State, block: Block): Outcome {
  let outcome: Outcome = null;
  try {
    for (const statement of block) {
      outcome = execute(state, statement);
      if (outcome instanceof Jump) break;
    }
  } catch (thrown) {
    if (thrown instanceof Jump) return thrown;
    throw thrown;
  }
  return outcome;
}

export function defineFunction(state: State, { name, definition }: StatementOf<"function">): void {
  state.scope.functions.set(name, makeFunction(state, definition));
}

function assign(state: State, { name, path, value, at }: StatementOf<"assign">): void {
  if (path.length === 0) {
    state.locals.set(name, evaluate(state, value));
    return;
  }
  const keys = path.map((step) => (step.kind === "field" ? step.name : evaluate(state, step.index)));
  const assigned = evaluate(state, value);
  const root = state.lookUp(name);
  state.at = at;
  state.update(name, writePath(root === undefined ? new MixMap() : root, keys, assigned));
}

function executeChain(state: State, { operator, left, right, at }: StatementOf<"chain">): Outcome {
  const outcome = execute(state, left);
  if (outcome instanceof Jump) return outcome;
  const rc = state.lookUp("rc");
  state.at = at;
  if (rc !== undefined && !Number.isInteger(rc)) {
    throw new MixError(`'${operator}' tests $rc, which must be an integer, not '${textOf(rc)}'`, "TYPE_MISMATCH");
  }
  const succeeded = rc === undefined || rc === 0;
  return succeeded === (operator === "&&") ? execute(state, right) : outcome;
}

/** A word alone on its line is its own text, unless the writer can only have meant a call. */
function executeWord(state: State, { word, at }: StatementOf<"word">): Outcome {
  if (word === "exit") throw new Exit(0);
  const named = state.scope.function(word);
  state.at = at;
  return named ? named.call([]) : word;
}

export function execute(state: State, node: Statement): Outcome {
  state.at = node.at;
  switch (node.kind) {
    case "expression":
      return evaluate(state, node.value);
    case "assign":
      assign(state, node);
      return null;
    case "if": {
      const chosen = node.branches.find(({ test }) => isTruthy(evaluate(state, test)));
      return executeBlock(state, chosen?.body ?? node.otherwise);
    }
    case "select": {
      const subject = evaluate(state, node.subject);
      const chosen = node.branches.find(({ test }) => equalScalars(subject, evaluate(state, test)));
      return executeBlock(state, chosen?.body ?? node.otherwise);
    }
    case "return":
      return new Jump("return", node.at, undefined, node.value && evaluate(state, node.value));
    case "jump":
      return !node.test || isTruthy(evaluate(state, node.test)) ? new Jump(node.keyword, node.at, node.label) : null;
    case "count":
      return executeCount(state, node);
    case "each":
      return executeEach(state, node);
    case "while":
      return executeWhile(state, node);
    case "try":
      return executeTry(state, node);
    case "chain":
      return executeChain(state, node);
    case "word":
      return executeWord(state, node);
    case "die": {
      const message = textOf(evaluate(state, node.value));
      state.at = node.at;
      throw new MixError(message, "USER_DIE");
    }
    case "print":
      state.host.write(node.stream, `${evaluateAll(state, node.values).map(textOf).join(" ")}\n`);
      return null;
    case "function":
      defineFunction(state, node);
      return null;
    case "parse":
      executeParse(state, node);
      return null;
    case "export": {
      const text = textOf(evaluate(state, node.value));
      state.host.env[node.name] = text;
      state.update(node.name, text);
      return null;
    }
    case "alias":
      executeAlias(state, node);
      return null;
    case "load":
      executeLoad(state, node);
      return null;
    case "shell":
      shell(state, node.command, "none");
      return null;
    case "emit":
      emit(state, evaluate(state, node.target), node.message);
      return null;
    case "address": {
      const target = evaluate(state, node.target);
      return node.messages.map((message) => send(state, target, message)).at(-1) ?? null;
    }
  }
}
