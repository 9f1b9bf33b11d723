import { type Arguments, type Builtin, type BuiltinTable, takes } from "./builtin.ts";

const LARGEST_EXACT = 2n ** 53n;

function bitsOf(args: Arguments, index: number): bigint {
  return BigInt(args.exactInteger(index));
}

function distanceOf(args: Arguments): bigint {
  const distance = bitsOf(args, 1);
  if (distance >= 0n && distance <= 63n) return distance;
  throw args.error(`a shift is from 0 to 63 bits, not ${distance}`, "VALUE_OUT_OF_RANGE");
}

function bitwise(count: number, calculate: (first: bigint, args: Arguments) => bigint): Builtin {
  return takes(count, (args) => {
    const result = calculate(bitsOf(args, 0), args);
    if (result >= -LARGEST_EXACT && result <= LARGEST_EXACT) return Number(result);
    throw args.error(`${result} is beyond 2^53, so a number cannot hold it exactly`, "VALUE_OUT_OF_RANGE");
  });
}

export const BITWISE: BuiltinTable = {
  band: bitwise(2, (first, args) => first & bitsOf(args, 1)),
  bor: bitwise(2, (first, args) => first | bitsOf(args, 1)),
  bxor: bitwise(2, (first, args) => first ^ bitsOf(args, 1)),
  bnot: bitwise(1, (first) => ~first),
  bshl: bitwise(2, (first, args) => first << distanceOf(args)),
  bshr: bitwise(2, (first, args) => first >> distanceOf(args)),
};
