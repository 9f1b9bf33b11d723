import { timerDelay } from "../../host/timers.ts";
import { MixError } from "../error.ts";
import type { BusMessage } from "../host.ts";
import type { Message } from "../parser/tree.ts";
import { encodeJson, fromJson } from "../values/encoding.ts";
import { toNumber } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { isCollection, MixMap, type Value } from "../values/value.ts";
import { evaluate } from "./expressions.ts";
import type { State } from "./state.ts";

interface Outgoing {
  to: string;
  command: string;
  args: Map<string, Value>;
  timeoutMs?: number;
}

function timeoutOf(value: Value): number | undefined {
  if (value === null) return undefined;
  const seconds = toNumber(value);
  if (seconds !== undefined && seconds > 0 && Number.isFinite(seconds)) return timerDelay(seconds);
  const code = seconds === undefined ? "TYPE_MISMATCH" : "VALUE_OUT_OF_RANGE";
  throw new MixError(`timeout= takes a positive number of seconds, not '${textOf(value)}'`, code);
}

function prepare(state: State, target: Value, message: Message): Outgoing {
  const command = textOf(evaluate(state, message.verb));
  const args = new Map<string, Value>();
  let timeout: Value = null;
  let place = 0;
  for (const { key, value } of message.args) {
    if (key === "timeout") {
      timeout = evaluate(state, value);
      continue;
    }
    args.set(key ?? `_${place}`, evaluate(state, value));
    place++;
  }
  state.at = message.at;
  if (command === "") throw new MixError("the verb of a Bus message is empty");
  return { to: textOf(target), command, args, timeoutMs: timeoutOf(timeout) };
}

function wireText(value: Value): string {
  return isCollection(value) ? encodeJson(value) : textOf(value);
}

function withHeaders({ to, command, args }: Outgoing): BusMessage {
  const { body, ...headers } = Object.fromEntries(Array.from(args, ([key, value]) => [key, wireText(value)]));
  return { to, command, headers, body };
}

function withJsonBody({ to, command, args }: Outgoing): BusMessage {
  return { to, command, body: args.size > 0 ? encodeJson(new MixMap(args)) : undefined };
}

export function send(state: State, target: Value, message: Message): Value {
  const outgoing = prepare(state, target, message);
  const { args, command, timeoutMs } = outgoing;
  const asHeaders = args.has("body") || (command.includes(".props.") && args.has("namespace"));
  const { rc, result } = state.host.bus.send(asHeaders ? withHeaders(outgoing) : withJsonBody(outgoing), timeoutMs);
  const reply = fromJson(result);
  state.update("rc", rc);
  state.update("result", reply);
  return rc < 0 ? null : reply;
}

export function emit(state: State, target: Value, message: Message): void {
  state.host.bus.emit(withHeaders(prepare(state, target, message)));
}
