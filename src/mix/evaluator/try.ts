import { Exit, MixError, type StackFrame } from "../error.ts";
import type { Block, StatementOf } from "../parser/tree.ts";
import { MixList, MixMap, type Value } from "../values/value.ts";
import { Jump, type Outcome, type State } from "./state.ts";
import { executeBlock } from "./statements.ts";

function frameValue(state: State, { name, file, at }: StackFrame): Value {
  const path = file.loaded ? (file.path ?? null) : state.host.name;
  return MixMap.of({ kind: "script", function: name, file: path, ...file.source.positionOf(at) });
}

/** What `catch $message, $error` binds to its second variable. */
function errorValue(state: State, error: MixError): Value {
  const { code, message, extra, cause, frames = [] } = error;
  return MixMap.of({
    code,
    message,
    details: extra.details ?? null,
    cause: cause ? errorValue(state, cause) : null,
    frames: new MixList(frames.map((frame) => frameValue(state, frame))),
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
  if (handler && pending instanceof MixError && !pending.extra.fatal) {
    state.locals.set(handler.message, pending.message);
    if (handler.error) state.locals.set(handler.error, errorValue(state, pending));
    pending = attempt(state, handler.body);
  }
  if (cleanup) {
    const last = attempt(state, cleanup);
    if (last instanceof MixError && pending instanceof MixError) last.cause ??= pending;
    const replaces = last instanceof MixError || last instanceof Exit || last instanceof Jump;
    if (replaces && !(pending instanceof MixError && pending.extra.fatal)) pending = last;
  }
  if (pending instanceof MixError || pending instanceof Exit) throw pending;
  return pending;
}
