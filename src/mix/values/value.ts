import { MixBuffer, MixBytes } from "./bytes.ts";
import { MixList, MixMap } from "./collections.ts";

export { MixBuffer, MixBytes, MixList, MixMap };

export class MixFunction {
  constructor(
    readonly parameterCount: number,
    /** How many parameters have no default. */
    readonly requiredCount: number,
    readonly call: (args: readonly Value[]) => Value,
  ) {}
}

/** `null` is Mix's nil. Every value but a buffer is immutable. */
export type Value = null | boolean | number | string | MixList | MixMap | MixFunction | MixBytes;

export function typeOf(value: Value): string {
  if (value === null) return "nil";
  if (value instanceof MixList) return "list";
  if (value instanceof MixMap) return "map";
  if (value instanceof MixFunction) return "function";
  if (value instanceof MixBytes) return value.type;
  return typeof value === "boolean" ? "bool" : typeof value;
}

export function isCollection(value: Value): value is MixList | MixMap {
  return value instanceof MixList || value instanceof MixMap;
}

export function isTruthy(value: Value): boolean {
  if (typeof value === "boolean") return value;
  if (isCollection(value) || value instanceof MixBytes) return value.size > 0;
  return value !== null && value !== 0 && value !== "" && value !== "0";
}
