/** Checks on what an agent writes. They are plain functions, because hooks must start without a schema library. */

export type Check = (value: unknown) => boolean;
export type Shape = Record<string, Check>;

export const isText: Check = (value) => typeof value === "string";
export const isFlag: Check = (value) => typeof value === "boolean";
export const isAmount: Check = (value) => typeof value === "number" && Number.isFinite(value) && value >= 0;
export const isCount: Check = (value) => Number.isInteger(value) && Number(value) > 0;

export function isProse(maxLength: number): Check {
  // A schema counts code points, and a string's length counts up to two for each.
  return (value) => typeof value === "string" && value.trim() !== "" && value.length <= 2 * maxLength;
}

export function isOneOf(...allowed: readonly unknown[]): Check {
  return (value) => allowed.includes(value);
}

export function isListOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

export function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function fits(value: unknown, shape: Shape): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(shape).every(([name, check]) => check((value as Record<string, unknown>)[name]));
}

/** Whether the field `tag` names one of the shapes, and the value fits that shape. */
export function fitsOneOf(value: unknown, tag: string, shapes: Record<string, Shape>): boolean {
  return Object.entries(shapes).some(([name, shape]) => fits(value, { [tag]: isOneOf(name), ...shape }));
}
