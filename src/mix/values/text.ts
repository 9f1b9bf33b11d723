import { MixError } from "../error.ts";
import { MixBytes, MixFunction, MixList, MixMap, type Value } from "./value.ts";

/** In UTF-16 units. A string can double faster than anything could watch its memory. */
const MAX_STRING_LENGTH = 256 * 1024 * 1024;

export function checkLength(length: number): void {
  if (length > MAX_STRING_LENGTH) {
    throw new MixError(`a string may hold at most ${MAX_STRING_LENGTH} characters`, "VALUE_OUT_OF_RANGE");
  }
}

/** Whether a number is whole and fits a signed 64-bit integer. */
export function isInt64(value: number): boolean {
  return Number.isInteger(value) && value >= -(2 ** 63) && value < 2 ** 63;
}

function numberText(value: number): string {
  if (Number.isSafeInteger(value)) return String(value);
  if (isInt64(value)) return BigInt(value).toString();
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "inf");
  const [mantissa = "", exponent] = String(Math.abs(value)).split("e");
  if (exponent === undefined) return String(value);
  const digits = mantissa.replace(".", "");
  const power = Number(exponent);
  const plain = power < 0 ? `0.${"0".repeat(-power - 1)}${digits}` : digits.padEnd(power + 1, "0");
  return value < 0 ? `-${plain}` : plain;
}

/** The text form, shared by `print`, `..`, interpolation, `eq` and `to_string`. */
export function textOf(value: Value): string {
  if (typeof value === "string") return value;
  if (typeof value === "number") return numberText(value);
  if (value instanceof MixList) return `[${value.items.map(textOf).join(", ")}]`;
  if (value instanceof MixMap) {
    return `{${Array.from(value.entries, ([key, item]) => `${key}: ${textOf(item)}`).join(", ")}}`;
  }
  if (value instanceof MixFunction) return `<function/${value.parameterCount}>`;
  if (value instanceof MixBytes) return `<${value.type}:${value.size}>`;
  return value === null ? "nil" : String(value);
}

export function joinText(left: Value, right: Value): string {
  const start = textOf(left);
  const end = textOf(right);
  checkLength(start.length + end.length);
  return start + end;
}
