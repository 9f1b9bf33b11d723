import { toNumber } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { compareText } from "../values/unicode.ts";
import { MixList } from "../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, MANY, takes } from "./builtin.ts";

function rounding(toWhole: (value: number) => number): Builtin {
  return takes([1, 2], (args) => {
    const value = args.number(0);
    const places = args.has(1) ? args.integer(1) : 0;
    if (args.has(1) && !Number.isFinite(args.number(1)))
      throw args.error("the number of places must be finite", "VALUE_OUT_OF_RANGE");
    const scale = Number(`1e${Math.min(Math.abs(places), 308)}`);
    if (places < 0) return toWhole(value / scale) * scale;
    // Past 2^53 there is no fraction left to round, and scaling back would only add error.
    return Math.abs(value * scale) < 2 ** 53 ? toWhole(value * scale) / scale : value;
  });
}

/** By number if every candidate converts to one, and otherwise by code point. `direction` is 1 for the greatest. */
function extreme(direction: number): Builtin {
  return takes([1, MANY], (args) => {
    const first = args.value(0);
    const candidates = args.values.length === 1 && first instanceof MixList ? first.items : args.values;
    if (candidates.length === 0) throw args.error("the list is empty");
    const numbers = candidates.map(toNumber);
    if (numbers.every((number) => number !== undefined)) {
      return numbers.reduce((best, number) => (Number.isNaN(best) || (number - best) * direction > 0 ? number : best));
    }
    if (candidates.every((candidate) => typeof candidate === "string")) {
      return candidates.reduce((best, text) => (compareText(text, best) * direction > 0 ? text : best));
    }
    throw args.error("cannot compare these: give only numbers, or only strings", "TYPE_MISMATCH");
  });
}

function clamp(args: Arguments): number {
  const [lowest, highest] = [args.number(1), args.number(2)];
  if (lowest <= highest) return Math.min(Math.max(args.number(0), lowest), highest);
  throw args.error(`${textOf(lowest)} to ${textOf(highest)} is not a range`, "VALUE_OUT_OF_RANGE");
}

function unary(calculate: (value: number) => number): Builtin {
  return takes(1, (args) => calculate(args.number(0)));
}

function binary(calculate: (first: number, second: number) => number): Builtin {
  return takes(2, (args) => calculate(args.number(0), args.number(1)));
}

export const MATH: BuiltinTable = {
  round: rounding((value) => Math.sign(value) * Math.round(Math.abs(value))),
  floor: rounding(Math.floor),
  ceil: rounding(Math.ceil),
  trunc: rounding(Math.trunc),
  abs: unary(Math.abs),
  sign: unary(Math.sign),
  sqrt: unary(Math.sqrt),
  cbrt: unary(Math.cbrt),
  exp: unary(Math.exp),
  ln: unary(Math.log),
  log10: unary(Math.log10),
  log2: unary(Math.log2),
  sin: unary(Math.sin),
  cos: unary(Math.cos),
  tan: unary(Math.tan),
  asin: unary(Math.asin),
  acos: unary(Math.acos),
  atan: unary(Math.atan),
  pow: binary(Math.pow),
  log: binary((value, base) => Math.log(value) / Math.log(base)),
  hypot: binary(Math.hypot),
  atan2: binary(Math.atan2),
  pi: takes(0, () => Math.PI),
  e: takes(0, () => Math.E),
  clamp: takes(3, clamp),
  min: extreme(-1),
  max: extreme(1),
  random: takes([0, MANY], (args) => {
    if (args.values.length === 0) return Math.random();
    if (args.values.length !== 2) throw args.error("give no arguments, or both the lowest and the highest");
    const [lowest, highest] = [args.exactInteger(0), args.exactInteger(1)];
    if (lowest > highest) throw args.error(`${lowest} is above ${highest}`, "VALUE_OUT_OF_RANGE");
    return lowest + Math.floor(Math.random() * (highest - lowest + 1));
  }),
};
