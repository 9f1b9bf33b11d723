import { MixError } from "../error.ts";
import type { Expression, LoopBody, StatementOf } from "../parser/tree.ts";
import { toNumber } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { isTruthy, MixBytes, MixList, MixMap, typeOf, type Value } from "../values/value.ts";
import { evaluate } from "./expressions.ts";
import { Jump, type Outcome, type State } from "./state.ts";
import { executeBlock } from "./statements.ts";

/** Runs the body for as long as `advance` sets up another round. A jump meant for something outer passes on. */
function repeat(state: State, { label, body }: LoopBody, advance: () => boolean): Outcome {
  while (advance()) {
    const outcome = executeBlock(state, body);
    if (!(outcome instanceof Jump)) continue;
    if (outcome.keyword === "return" || (outcome.label && outcome.label !== label)) return outcome;
    if (outcome.keyword === "break") break;
  }
  return null;
}

export function executeWhile(state: State, loop: StatementOf<"while">): Outcome {
  return repeat(state, loop, () => !loop.test || isTruthy(evaluate(state, loop.test)));
}

function bound(state: State, node: Expression, role: string): number {
  const value = evaluate(state, node);
  const number = toNumber(value);
  if (number !== undefined && !Number.isNaN(number)) return number;
  state.at = node.at;
  const code = number === undefined ? "TYPE_MISMATCH" : "VALUE_OUT_OF_RANGE";
  throw new MixError(`the ${role} of a for loop must be a number, not '${textOf(value)}'`, code);
}

export function executeCount(state: State, loop: StatementOf<"count">): Outcome {
  let counter = bound(state, loop.from, "start");
  const last = bound(state, loop.to, "end");
  const step = loop.step ? bound(state, loop.step, "step") : 1;
  return repeat(state, loop, () => {
    if ((step > 0 && counter > last) || (step < 0 && counter < last)) return false;
    state.locals.set(loop.name, counter);
    counter += step;
    return true;
  });
}

/** Each index with its item, or each key with its value, as they were when the loop began. */
function* pairsOf(subject: Value): Generator<[Value, Value], void> {
  if (subject instanceof MixMap) yield* [...subject.entries];
  else if (typeof subject === "string") yield* [...subject].entries();
  else if (subject instanceof MixBytes) yield* Buffer.from(subject.data).entries();
  else if (subject instanceof MixList) {
    for (let index = 0; index < subject.size; index++) yield [index, subject.at(index)];
  } else throw new MixError(`cannot iterate over ${typeOf(subject)}`);
}

export function executeEach(state: State, loop: StatementOf<"each">): Outcome {
  const subject = evaluate(state, loop.subject);
  const pairs = pairsOf(subject);
  state.at = loop.subject.at;
  return repeat(state, loop, () => {
    const pair = pairs.next().value;
    if (!pair) return false;
    const [key, item] = pair;
    state.locals.set(loop.name, loop.second || subject instanceof MixMap ? key : item);
    if (loop.second) state.locals.set(loop.second, item);
    return true;
  });
}
