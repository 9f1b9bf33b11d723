import { Arguments } from "../builtins/arguments.ts";
import type { Builtin } from "../builtins/builtin.ts";
import { BUILTINS } from "../builtins/index.ts";
import { RESERVED } from "../builtins/reserved.ts";
import { MixError } from "../error.ts";
import { leftOut, whyLeftOut } from "../left-out.ts";
import type { Expression, ExpressionOf, FunctionDefinition } from "../parser/tree.ts";
import { MixFunction, MixMap, typeOf, type Value } from "../values/value.ts";
import { evaluate, evaluateAll } from "./expressions.ts";
import { requireModule } from "./modules.ts";
import type { Variables } from "./scope.ts";
import type { Home, State } from "./state.ts";
import { executeBlock } from "./statements.ts";

type Call = ExpressionOf<"call" | "method">;

/** `captured` is the snapshot of the frame that a lambda was made in. Each call starts from a fresh copy. */
export function makeFunction(state: State, definition: FunctionDefinition, captured?: Variables): MixFunction {
  const { name = "<lambda>", parameters, body } = definition;
  const required = parameters.filter(({ fallback }) => !fallback).length;
  const home: Home = { file: state.file, scope: state.scope };
  return new MixFunction(parameters.length, required, (args) =>
    state.enter(name, home, new Map(captured), () => {
      parameters.forEach(({ name, fallback }, index) => {
        const missing = index >= args.length;
        state.locals.set(name, missing && fallback ? evaluate(state, fallback) : (args[index] ?? null));
      });
      return state.returned(executeBlock(state, body));
    }),
  );
}

function callBuiltin(
  state: State,
  builtin: Builtin,
  call: Call,
  first: Expression | undefined,
  values: Value[],
): Value {
  state.at = call.at;
  const args = new Arguments(call.name, values, builtin);
  if ("run" in builtin) return builtin.run(args, state.host);
  if ("loads" in builtin) return requireModule(state, args.string(0));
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

/** A map that holds functions is most likely a module, and the name a slip for one of them. */
function adviceFor(receiver: Value): string {
  const entries = receiver instanceof MixMap ? [...receiver.entries] : [];
  const names = entries.filter(([, value]) => value instanceof MixFunction).map(([name]) => name);
  if (names.length > 0) return `The functions of this module or map are: ${names.join(", ")}.`;
  return `Check its spelling. If it is a builtin of the full language, ${leftOut("it")}.`;
}

function undefinedFunction(name: string, receiver: Value = null): MixError {
  const reason = whyLeftOut(name);
  const hint = reason ? undefined : adviceFor(receiver);
  const message = `undefined function '${name}'${reason ? `: ${reason}` : ""}`;
  return new MixError(message, "FUNCTION_UNDEFINED", { hint, fatal: reason !== undefined });
}

function invoke(state: State, callee: MixFunction, at: number, args: readonly Value[]): Value {
  state.at = at;
  return callee.call(args);
}

export function callByName(state: State, call: ExpressionOf<"call">): Value {
  const { name, at, args } = call;
  const own = RESERVED.has(name) ? undefined : state.findFunction(name);
  if (own) return invoke(state, own, at, evaluateAll(state, args));
  const builtin = BUILTINS.get(name);
  state.at = at;
  if (!builtin) throw undefinedFunction(name);
  return callBuiltin(state, builtin, call, args[0], evaluateAll(state, args));
}

export function callMethod(state: State, call: ExpressionOf<"method">): Value {
  const { name, at, subject, args } = call;
  const receiver = evaluate(state, subject);
  if (!RESERVED.has(name)) {
    const member = receiver instanceof MixMap ? receiver.entries.get(name) : undefined;
    if (member instanceof MixFunction) return invoke(state, member, at, evaluateAll(state, args));
    const named = state.scope.function(name);
    if (named) return invoke(state, named, at, [receiver, ...evaluateAll(state, args)]);
  }
  const builtin = BUILTINS.get(name);
  state.at = at;
  if (!builtin) throw undefinedFunction(name, receiver);
  return callBuiltin(state, builtin, call, subject, [receiver, ...evaluateAll(state, args)]);
}

export function callValue(state: State, { callee, at, args }: ExpressionOf<"apply">): Value {
  const value = evaluate(state, callee);
  state.at = at;
  if (!(value instanceof MixFunction)) throw new MixError(`cannot call ${typeOf(value)} as a function`);
  return invoke(state, value, at, evaluateAll(state, args));
}
