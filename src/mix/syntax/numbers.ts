import type { Scanner } from "./scanner.ts";
import type { Token } from "./token.ts";

const RADIX = /0[xob]\w*/iy;
/** It swallows every dot, which is why `3..4` is an error and not a join. */
const DECIMAL = /\.?\d[\d_.]*(?:e[+-]?\d[\d_]*)?/iy;
const LARGEST_EXACT = 2n ** 53n;

function radixValue(scanner: Scanner, at: number, text: string): number {
  const digits = text.replaceAll("_", "");
  if (Number.isNaN(Number(digits))) throw scanner.error(at, `invalid number '${text}'`);
  if (Number(digits) === Infinity || BigInt(digits) > LARGEST_EXACT) {
    throw scanner.error(at, `'${text}' is above 2^53, so a number cannot hold it exactly`);
  }
  return Number(digits);
}

function decimalValue(scanner: Scanner, at: number, text: string): number {
  const digits = text.replaceAll("_", "");
  if (/^0\d/.test(digits)) {
    throw scanner.error(at, `leading zero in '${text}': drop it, write octal with 0o, or quote the text`);
  }
  const value = Number(digits);
  if (!Number.isNaN(value)) return value;
  const advice = text.includes("..") ? "put spaces around '..'" : "quote it if it is text";
  throw scanner.error(at, `invalid number '${text}': ${advice}`);
}

export function scanNumber(scanner: Scanner): Token | undefined {
  const { at } = scanner;
  const radix = scanner.match(RADIX);
  const text = radix ?? scanner.match(DECIMAL);
  if (text === undefined) return undefined;
  const value = radix ? radixValue(scanner, at, text) : decimalValue(scanner, at, text);
  return { kind: "number", text, value, at, end: scanner.at };
}
