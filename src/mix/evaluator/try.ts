import { Exit, MixError } from "../error.ts";
import type { Block, StatementOf } from "../parser/tree.ts";
import { MixList, MixMap, type Value } from "../values/value.ts";
import { Jump, type Outcome, type State } from "./state.ts";
import { executeBlock } from "./statements.ts";

/** What `catch $message, $error` binds to its second variable. */
function errorValue(state: State, error: MixError): Value {
  const { code, message, extra, cause, frames = [] } = error;
  return MixMap.of({
    code,
    message,
    details: extra.details ?? null,
    cause: cause ? errorValue(state, cause) : null,
    frames: new MixList(frames.map(({ name, at }) => MixMap.of({ function: name, ...state.source.positionOf(at) }))),
  });
}

/** Runs a block, and hands back what it raised. A fault of the engine itself passes through. */
function attempt(state: State, block: Block): Outcome | MixError | Exit {
  try {
    return executeBlock(state, block);
  } catch (thrown) {
    const error = state.locate(thrown);
    if (error instanceof MixError || error instanceof Exit) return error;
    throw error;
  }
}

export function executeTry(state: State, { body, handler, cleanup }: StatementOf<"try">): Outcome {
  let pending = attempt(state, body);
  if (handler && pending instanceof MixError) {
    state.locals.set(handler.message, pending.message);
    if (handler.error) state.locals.set(handler.error, errorValue(state, pending));
    pending = attempt(state, handler.body);
  }
  if (cleanup) {
    const last = attempt(state, cleanup);
    if (last instanceof MixError && pending instanceof MixError) last.cause ??= pending;
    if (last instanceof MixError || last instanceof Exit || last instanceof Jump) pending = last;
  }
  if (pending instanceof MixError || pending instanceof Exit) throw pending;
  return pending;
}
