import { order } from "../values/operators.ts";
import { MixList } from "../values/value.ts";
import { type Builtin, type BuiltinTable, takes } from "./builtin.ts";

function rounding(toWhole: (value: number) => number): Builtin {
  return takes(1, (args) => {
    const value = args.number(0);
    const places = args.has(1) ? args.integer(1) : 0;
    const scale = Number(`1e${Math.min(Math.abs(places), 308)}`);
    if (places < 0) return toWhole(value / scale) * scale;
    // Past 2^53 there is no fraction left to round, and scaling back would only add error.
    return Math.abs(value * scale) < 2 ** 53 ? toWhole(value * scale) / scale : value;
  });
}

/** `direction` is the sign that `order` gives when its first value is the better one. */
function extreme(direction: number): Builtin {
  return takes(1, (args) => {
    const first = args.value(0);
    const candidates = args.values.length === 1 && first instanceof MixList ? first.items : args.values;
    if (candidates.length === 0) throw args.error("the list is empty");
    return candidates.reduce((best, item) => (Math.sign(order(item, best)) === direction ? item : best));
  });
}

export const MATH: BuiltinTable = {
  round: rounding((value) => Math.sign(value) * Math.round(Math.abs(value))),
  floor: rounding(Math.floor),
  ceil: rounding(Math.ceil),
  trunc: rounding(Math.trunc),
  abs: takes(1, (args) => Math.abs(args.number(0))),
  sqrt: takes(1, (args) => Math.sqrt(args.number(0))),
  pow: takes(2, (args) => args.number(0) ** args.number(1)),
  min: extreme(-1),
  max: extreme(1),
  random: takes(0, (args) => {
    if (args.values.length === 0) return Math.random();
    if (args.values.length === 1) throw args.error("give no arguments, or both the lowest and the highest");
    const [lowest, highest] = [args.exactInteger(0), args.exactInteger(1)];
    if (lowest > highest) throw args.error(`${lowest} is above ${highest}`, "VALUE_OUT_OF_RANGE");
    return lowest + Math.floor(Math.random() * (highest - lowest + 1));
  }),
};
