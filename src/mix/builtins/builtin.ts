import { MixError } from "../error.ts";
import type { ScriptHost } from "../host.ts";
import { leftOut } from "../left-out.ts";
import { toNumber } from "../values/operators.ts";
import { textOf } from "../values/text.ts";
import { isTruthy, MixFunction, MixList, MixMap, typeOf, type Value } from "../values/value.ts";

type Run = (args: Arguments, host: ScriptHost) => Value;

/** What `push`, `pop` and `shift` do: the list afterwards, and the item taken from it. */
type Edit = (args: Arguments) => { list: MixList; taken?: Value };

export type Builtin = { required: number } & ({ run: Run } | { edit: Edit });
export type BuiltinTable = Record<string, Builtin>;

/** A builtin that needs at least this many arguments. Like any function, it ignores extra ones. */
export function takes(required: number, run: Run): Builtin {
  return { required, run };
}

/** A builtin whose new list goes back into its first argument, when that is a plain variable. */
export function edits(required: number, edit: Edit): Builtin {
  return { required, edit };
}

/** The arguments of one call, read by position as the type that the builtin wants. */
export class Arguments {
  constructor(
    readonly name: string,
    readonly values: readonly Value[],
    required: number,
  ) {
    if (values.length >= required) return;
    const needed = required === 1 ? "1 argument" : `${required} arguments`;
    throw new MixError(`${name}() expects at least ${needed}, got ${values.length}`);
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

  flag(index: number): boolean {
    return isTruthy(this.value(index));
  }

  text(index: number): string {
    return textOf(this.value(index));
  }

  optionalText(index: number): string | undefined {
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

  /** An optional map of options, without its nils. One that is not known is refused, never ignored. */
  options(index: number, known: readonly string[]): Partial<Record<string, Value>> {
    const entries = this.has(index) ? [...this.map(index).entries] : [];
    const unknown = entries.find(([key]) => !known.includes(key));
    const choices = known.length > 0 ? `The options are: ${known.join(", ")}` : "It takes none";
    if (unknown) throw this.error(`${leftOut(`the option '${unknown[0]}'`)}. ${choices}`);
    return Object.fromEntries(entries.filter(([, value]) => value !== null));
  }

  sequence(index: number): string | MixList {
    const value = this.value(index);
    if (typeof value === "string" || value instanceof MixList) return value;
    throw this.mismatch(index, "a string or a list");
  }

  callback(index: number, arity: number): (...values: Value[]) => Value {
    const value = this.value(index);
    if (!(value instanceof MixFunction)) throw this.mismatch(index, "a function, such as fn($x) = …");
    if (value.requiredCount <= arity && arity <= value.parameterCount) return (...values) => value.call(values);
    const wanted = arity === 1 ? "1 parameter" : `${arity} parameters`;
    throw this.error(`the function must take ${wanted}, but takes ${value.parameterCount}`);
  }
}
