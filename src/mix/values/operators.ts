import { MixError } from "../error.ts";
import { joinText, textOf } from "./text.ts";
import { compareText, trimText } from "./unicode.ts";
import { isCollection, MixBytes, typeOf, type Value } from "./value.ts";

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** The number that a value converts to, if any. */
export function toNumber(value: Value): number | undefined {
  if (typeof value === "number") return value;
  if (typeof value === "boolean") return Number(value);
  if (typeof value !== "string") return undefined;
  const text = trimText(value);
  return DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

export function operand(value: Value): number {
  const number = toNumber(value);
  if (number === undefined) throw new MixError(`cannot use '${textOf(value)}' as number`);
  return number;
}

/** Equality as `select`, `contains`, `index_of` and `unique` see it: a collection equals nothing. */
export function equalScalars(left: Value, right: Value): boolean {
  if (typeof left === "number" && typeof right === "string") return left === toNumber(right);
  if (typeof left === "string" && typeof right === "number") return toNumber(left) === right;
  if (left instanceof MixBytes && right instanceof MixBytes)
    return left.type === right.type && left.data.equals(right.data);
  return left === right && (left === null || typeof left !== "object");
}

function equals(left: Value, right: Value): boolean {
  if (!isCollection(left) || !isCollection(right)) return equalScalars(left, right);
  const message = `cannot compare ${typeOf(left)} and ${typeOf(right)} with == or !=; use deep_eq(a, b)`;
  throw new MixError(message, "TYPE_ERROR");
}

/** Negative, zero or positive, as `<` orders two values. NaN if either is NaN. */
export function order(left: Value, right: Value): number {
  const first = toNumber(left);
  const second = toNumber(right);
  if (first !== undefined && second !== undefined) return first === second ? 0 : first - second;
  if (typeof left === "string" && typeof right === "string") return compareText(left, right);
  throw new MixError(`cannot compare '${textOf(first === undefined ? left : right)}' as number`);
}

function add(left: Value, right: Value): Value {
  // The right side first: in a loop that grows a string, the left is the long one.
  const second = toNumber(right);
  const first = second === undefined ? undefined : toNumber(left);
  return first === undefined || second === undefined ? joinText(left, right) : first + second;
}

function divisor(value: Value, operation: string): number {
  const number = operand(value);
  if (number === 0) throw new MixError(`${operation} by zero`);
  return number;
}

/** The binary operators that always evaluate both sides. */
export const OPERATORS = {
  "+": add,
  "-": (left, right) => operand(left) - operand(right),
  "*": (left, right) => operand(left) * operand(right),
  "/": (left, right) => operand(left) / divisor(right, "division"),
  "%": (left, right) => operand(left) % divisor(right, "modulo"),
  "**": (left, right) => operand(left) ** operand(right),
  "..": joinText,
  "==": equals,
  "!=": (left, right) => !equals(left, right),
  "<": (left, right) => order(left, right) < 0,
  "<=": (left, right) => order(left, right) <= 0,
  ">": (left, right) => order(left, right) > 0,
  ">=": (left, right) => order(left, right) >= 0,
  eq: (left, right) => textOf(left) === textOf(right),
  ne: (left, right) => textOf(left) !== textOf(right),
} satisfies Record<string, (left: Value, right: Value) => Value>;
