import type { MixError } from "../../error.ts";
import { textOf } from "../../values/text.ts";
import { MixList, MixMap, type Value } from "../../values/value.ts";
import type { Arguments } from "../builtin.ts";
import { violation } from "./violation.ts";

const TYPES = "any nil bool number integer string bytes buffer list map function".split(" ");
const RULES = "required type nonblank enum min max min_length max_length items schema".split(" ");

export interface Bounds {
  lowest?: number;
  highest?: number;
}

/** What one value must be. */
export interface Rules {
  required: boolean;
  types?: string[];
  nonblank: boolean;
  choices?: Value[];
  range?: Bounds;
  length?: Bounds;
  items?: Rules;
  schema?: Schema;
}

export type Schema = Map<string, Rules>;

export function fieldPath(parent: string, name: string): string {
  return parent === "" ? name : `${parent}.${name}`;
}

/** Reads a whole spec before any data is looked at, so that a mistake in it shows even where a field is absent. */
export class SpecReader {
  constructor(private readonly args: Arguments) {}

  schema(spec: Value, path: string): Schema {
    const fields = [...this.map(spec, path).entries];
    return new Map(fields.map(([name, rules]) => [name, this.rules(rules, fieldPath(path, name))]));
  }

  types(given: Value, path: string): string[] {
    const names = given instanceof MixList ? given.items : [given];
    const known = (name: Value): name is string => typeof name === "string" && TYPES.includes(name);
    if (names.length > 0 && names.every(known)) return [...names];
    throw this.mistake(path, `a type among ${TYPES.join(", ")}`, given);
  }

  private rules(spec: Value, path: string): Rules {
    const { entries } = this.map(spec, path);
    const unknown = entries.keys().find((name) => !RULES.includes(name));
    if (unknown !== undefined) throw this.mistake(path, `a rule among ${RULES.join(", ")}`, unknown);
    const read = <Rule>(name: string, as: (given: Value, path: string) => Rule): Rule | undefined => {
      const given = entries.get(name);
      return given === undefined ? undefined : as.call(this, given, fieldPath(path, name));
    };
    return {
      required: read("required", this.bool) ?? true,
      types: read("type", this.types),
      nonblank: read("nonblank", this.bool) ?? false,
      choices: read("enum", this.choices),
      range: this.bounds(read("min", this.number), read("max", this.number), path),
      length: this.bounds(read("min_length", this.count), read("max_length", this.count), path),
      items: read("items", this.rules),
      schema: read("schema", this.schema),
    };
  }

  private bounds(lowest: number | undefined, highest: number | undefined, path: string): Bounds | undefined {
    if (lowest === undefined || highest === undefined)
      return (lowest ?? highest) === undefined ? undefined : { lowest, highest };
    if (lowest > highest) throw this.mistake(path, `a minimum of at most ${textOf(highest)}`, lowest);
    return { lowest, highest };
  }

  private map(given: Value, path: string): MixMap {
    if (given instanceof MixMap) return given;
    throw this.mistake(path, "a map", given);
  }

  private bool(given: Value, path: string): boolean {
    if (typeof given === "boolean") return given;
    throw this.mistake(path, "true or false", given);
  }

  private number(given: Value, path: string): number {
    if (typeof given === "number" && !Number.isNaN(given)) return given;
    throw this.mistake(path, "a number", given);
  }

  private count(given: Value, path: string): number {
    if (typeof given === "number" && Number.isInteger(given) && given >= 0) return given;
    throw this.mistake(path, "a whole number from 0", given);
  }

  private choices(given: Value, path: string): Value[] {
    if (given instanceof MixList && given.size > 0) return [...given.items];
    throw this.mistake(path, "a list of choices", given);
  }

  private mistake(path: string, expected: string, given: Value): MixError {
    return violation(this.args, "SPEC", { path, expected, actual: given }, `'${textOf(given)}' in the spec`);
  }
}
