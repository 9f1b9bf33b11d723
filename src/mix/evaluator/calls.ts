import { Arguments, type Builtin } from "../builtins/builtin.ts";
import { BUILTINS } from "../builtins/index.ts";
import { MixError } from "../error.ts";
import { leftOut, whyLeftOut } from "../left-out.ts";
import type { Expression, ExpressionOf, FunctionDefinition } from "../parser/tree.ts";
import { MixFunction, MixMap, typeOf, type Value } from "../values/value.ts";
import { evaluate, evaluateAll } from "./expressions.ts";
import type { State, Variables } from "./state.ts";
import { executeBlock } from "./statements.ts";

/** `captured` is the snapshot of the frame that a lambda was made in. Each call starts from a fresh copy. */
export function makeFunction(state: State, definition: FunctionDefinition, captured?: Variables): MixFunction {
  const { name = "<lambda>", parameters, body } = definition;
  const required = parameters.filter(({ fallback }) => !fallback).length;
  return new MixFunction(parameters.length, required, (args) =>
    state.enter(name, new Map(captured), () => {
      parameters.forEach(({ name, fallback }, index) => {
        const missing = index >= args.length;
        state.locals.set(name, missing && fallback ? evaluate(state, fallback) : (args[index] ?? null));
      });
      return state.returned(executeBlock(state, body));
    }),
  );
}

function callBuiltin(state: State, builtin: Builtin, name: string, at: number, nodes: Expression[]): Value {
  const values = evaluateAll(state, nodes);
  const [first] = nodes;
  state.at = at;
  const args = new Arguments(name, values, builtin.required);
  if (!("edit" in builtin)) return builtin.run(args, state.host);
  if (first?.kind !== "variable") {
    const { list, taken } = builtin.edit(args);
    return taken === undefined ? list : taken;
  }
  // Read again, since a later argument may have changed it, as in `push($l, pop($l))`.
  values[0] = state.read(first.name);
  const { list, taken } = builtin.edit(args);
  state.update(first.name, list);
  return taken ?? null;
}

function undefinedFunction(name: string): MixError {
  const reason = whyLeftOut(name);
  const hint = reason ? undefined : `Check its spelling. If it is a builtin of the full language, ${leftOut("it")}.`;
  const message = `undefined function '${name}'${reason ? `: ${reason}` : ""}`;
  return new MixError(message, "FUNCTION_UNDEFINED", { hint });
}

function asFunction(value: Value | undefined): MixFunction | undefined {
  return value instanceof MixFunction ? value : undefined;
}

function invoke(state: State, callee: MixFunction, at: number, args: readonly Value[]): Value {
  state.at = at;
  return callee.call(args);
}

export function callByName(state: State, { name, at, args }: ExpressionOf<"call">): Value {
  const builtin = BUILTINS.get(name);
  if (builtin) return callBuiltin(state, builtin, name, at, args);
  const local = state.inFunction ? asFunction(state.locals.get(name)) : undefined;
  const callee = local ?? state.functions.get(name) ?? asFunction(state.globals.get(name));
  state.at = at;
  if (!callee) throw undefinedFunction(name);
  return invoke(state, callee, at, evaluateAll(state, args));
}

export function callMethod(state: State, { name, at, subject, args }: ExpressionOf<"method">): Value {
  const builtin = BUILTINS.get(name);
  if (builtin) return callBuiltin(state, builtin, name, at, [subject, ...args]);
  const receiver = evaluate(state, subject);
  const member = receiver instanceof MixMap ? asFunction(receiver.entries.get(name)) : undefined;
  if (member) return invoke(state, member, at, evaluateAll(state, args));
  const named = state.functions.get(name);
  state.at = at;
  if (!named) throw undefinedFunction(name);
  return invoke(state, named, at, [receiver, ...evaluateAll(state, args)]);
}

export function callValue(state: State, { callee, at, args }: ExpressionOf<"apply">): Value {
  const value = evaluate(state, callee);
  state.at = at;
  if (!(value instanceof MixFunction)) throw new MixError(`cannot call ${typeOf(value)} as a function`);
  return invoke(state, value, at, evaluateAll(state, args));
}
