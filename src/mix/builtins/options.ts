import type { MixError } from "../error.ts";
import { textOf } from "../values/text.ts";
import { isTruthy, type MixMap, typeOf, type Value } from "../values/value.ts";
import type { Arguments } from "./arguments.ts";

/** A map of options. One that is not known is refused, never ignored, and a nil counts as left out. */
export class Options {
  constructor(
    readonly args: Arguments,
    private readonly given: MixMap,
    known: readonly string[],
  ) {
    const unknown = given.entries.keys().find((name) => !known.includes(name));
    if (unknown === undefined) return;
    const choices = known.length > 0 ? `The options are: ${known.join(", ")}` : "It takes none";
    throw this.error(`the option '${unknown}' is not supported. ${choices}`);
  }

  error(reason: string): MixError {
    return this.args.error(reason, "OPTION_INVALID");
  }

  invalid(name: string, wanted: string): MixError {
    const value = this.value(name);
    return this.error(`the option '${name}' must be ${wanted}, got ${typeOf(value)} '${textOf(value)}'`);
  }

  value(name: string): Value {
    return this.given.entries.get(name) ?? null;
  }

  has(name: string): boolean {
    return this.value(name) !== null;
  }

  /** Any value, by its truth. */
  flag(name: string, otherwise = false): boolean {
    return isTruthy(this.value(name) ?? otherwise);
  }

  /** Only a real bool, for a switch that the truthy text "false" must not turn on. */
  bool(name: string, otherwise = false): boolean {
    const value = this.value(name) ?? otherwise;
    if (typeof value === "boolean") return value;
    throw this.invalid(name, "true or false");
  }

  /** A number from 0. */
  amount(name: string, otherwise: number): number {
    const number = this.args.numberFrom(this.value(name) ?? otherwise);
    if (number >= 0) return number;
    throw this.invalid(name, "a number from 0");
  }

  /** A whole number from 0. */
  count(name: string, otherwise: number): number {
    const number = this.amount(name, otherwise);
    if (number === Math.trunc(number)) return number;
    throw this.invalid(name, "a whole number");
  }

  /** The first of the choices is the default. */
  choice<const Choice extends string>(name: string, choices: readonly [Choice, ...Choice[]]): Choice {
    const value = this.value(name) ?? choices[0];
    const chosen = choices.find((choice) => choice === value);
    if (chosen !== undefined) return chosen;
    throw this.invalid(name, `one of ${choices.join(", ")}`);
  }
}
