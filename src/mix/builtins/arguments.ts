import { MixError } from "../error.ts";
import { systemReason } from "../paths.ts";
import { toNumber } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { isTruthy, MixBytes, MixFunction, MixList, MixMap, typeOf, type Value } from "../values/value.ts";
import { Options } from "./options.ts";

export interface Arity {
  required: number;
  most: number;
}

function counted(count: number): string {
  return count === 1 ? "1 argument" : `${count} arguments`;
}

/** The arguments of one call, read by position as the type that the builtin wants. */
export class Arguments {
  constructor(
    readonly name: string,
    readonly values: readonly Value[],
    { required, most }: Arity,
  ) {
    const { length } = values;
    if (length < required) throw new MixError(`${name}() expects at least ${counted(required)}, got ${length}`);
    if (length <= most) return;
    // Whoever passes a map means it as options, and is better served by an error that names them.
    if (values[most] instanceof MixMap) this.options(most, []);
    throw new MixError(`${name}() expects at most ${counted(most)}, got ${length}`, "ARITY_MISMATCH");
  }

  /** Turns what the system or a library throws into an error that a script can catch. */
  attempt<Result>(act: () => Result, subject?: string): Result {
    try {
      return act();
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      throw this.error(subject === undefined ? systemReason(error) : `'${subject}': ${systemReason(error)}`);
    }
  }

  error(reason: string, code?: string): MixError {
    return new MixError(`${this.name}: ${reason}`, code);
  }

  mismatch(index: number, wanted: string): MixError {
    return this.error(`argument ${index + 1} must be ${wanted}, got ${typeOf(this.value(index))}`, "TYPE_MISMATCH");
  }

  value(index: number): Value {
    return this.values[index] ?? null;
  }

  /** Whether an optional argument was given. Nil counts as left out. */
  has(index: number): boolean {
    return this.value(index) !== null;
  }

  /** Gives the arguments after the first, one at each call, to fill the format that the first is. */
  reader(): () => Value {
    let used = 0;
    return () => {
      if (++used >= this.values.length) throw this.error(`not enough arguments for '${this.text(0)}'`);
      return this.value(used);
    };
  }

  flag(index: number): boolean {
    return isTruthy(this.value(index));
  }

  /** The text of a value that came with the arguments. That of bytes is a placeholder, which holds none of them. */
  textFrom(value: Value): string {
    if (!(value instanceof MixBytes)) return textOf(value);
    throw this.error(`expected text, got ${value.type}; use bytes_to_string, or a bytes_ builtin`, "TYPE_MISMATCH");
  }

  text(index: number): string {
    return this.textFrom(this.value(index));
  }

  /** Only a string or a number, since a missing field would otherwise name the file `nil`. */
  path(index: number): string {
    const value = this.value(index);
    if (typeof value === "string" || typeof value === "number") return textOf(value);
    throw this.mismatch(index, "a path");
  }

  /** Only a real string, where the text of another value would hide a mistake. */
  string(index: number): string {
    const value = this.value(index);
    if (typeof value === "string") return value;
    throw this.mismatch(index, "a string");
  }

  bytes(index: number): Buffer {
    const value = this.value(index);
    if (value instanceof MixBytes) return value.data;
    throw this.mismatch(index, "bytes or a buffer");
  }

  /** Bytes as they are, and the text of anything else as UTF-8. */
  content(index: number): Buffer {
    return this.value(index) instanceof MixBytes ? this.bytes(index) : Buffer.from(this.text(index));
  }

  optionalText(index: number): string | undefined {
    // Whoever passes a map here means it as options.
    if (this.value(index) instanceof MixMap) throw this.mismatch(index, "a string");
    return this.has(index) ? this.text(index) : undefined;
  }

  /** Coerces a value that came with the arguments, such as a list's item or an option. */
  numberFrom(value: Value): number {
    const number = toNumber(value);
    if (number === undefined) throw this.error(`cannot use '${textOf(value)}' as number`, "TYPE_MISMATCH");
    return number;
  }

  number(index: number): number {
    return this.numberFrom(this.value(index));
  }

  integer(index: number): number {
    return Math.trunc(this.number(index)) || 0;
  }

  /** A length or a distance, for which a negative acts as 0. */
  count(index: number): number {
    return Math.max(0, this.integer(index));
  }

  /** A number that may not be rounded, since the result would be one that nobody asked for. */
  exactInteger(index: number): number {
    const number = this.number(index);
    if (Number.isInteger(number) && Math.abs(number) <= 2 ** 53) return number;
    throw this.error(`argument ${index + 1} must be a whole number, got ${textOf(number)}`, "VALUE_OUT_OF_RANGE");
  }

  /** Only a real number, where `false` or "" must not pass for 0. */
  integerWithin(index: number, lowest: number, highest = Number.MAX_SAFE_INTEGER): number {
    const value = this.value(index);
    if (typeof value !== "number") throw this.mismatch(index, "a number");
    if (Number.isInteger(value) && value >= lowest && value <= highest) return value;
    const range = highest === Number.MAX_SAFE_INTEGER ? `from ${lowest}` : `from ${lowest} to ${highest}`;
    const reason = `argument ${index + 1} must be a whole number ${range}, got ${textOf(value)}`;
    throw this.error(reason, "VALUE_OUT_OF_RANGE");
  }

  list(index: number): MixList {
    const value = this.value(index);
    if (value instanceof MixList) return value;
    throw this.mismatch(index, "a list");
  }

  map(index: number): MixMap {
    const value = this.value(index);
    if (value instanceof MixMap) return value;
    throw this.mismatch(index, "a map");
  }

  options(index: number, known: readonly string[]): Options {
    const given = this.value(index) ?? new MixMap();
    if (given instanceof MixMap) return new Options(this, given, known);
    throw this.error(`argument ${index + 1} must be a map of options, got ${typeOf(given)}`, "OPTION_INVALID");
  }

  sequence(index: number): string | MixList | MixBytes {
    const value = this.value(index);
    if (typeof value === "string" || value instanceof MixList || value instanceof MixBytes) return value;
    throw this.mismatch(index, "bytes, a string or a list");
  }

  callback(index: number, arity: number): (...values: Value[]) => Value {
    const value = this.value(index);
    if (!(value instanceof MixFunction)) throw this.mismatch(index, "a function, such as fn($x) = …");
    if (value.requiredCount <= arity && arity <= value.parameterCount) return (...values) => value.call(values);
    const wanted = arity === 1 ? "1 parameter" : `${arity} parameters`;
    throw this.error(`the function must take ${wanted}, but takes ${value.parameterCount}`);
  }
}
