import { equalScalars } from "../../values/operators.ts";
import { textOf } from "../../values/text.ts";
import { codePointsOf, trimText } from "../../values/unicode.ts";
import { isCollection, MixList, MixMap, typeOf, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import { type Bounds, fieldPath, type Rules, type Schema, SpecReader } from "./spec.ts";
import { type Violated, violation } from "./violation.ts";

function isOfType(value: Value, type: string): boolean {
  return type === "any" || type === typeOf(value) || (type === "integer" && Number.isSafeInteger(value));
}

function describeBounds({ lowest, highest }: Bounds): string {
  const least = lowest === undefined ? [] : [`at least ${textOf(lowest)}`];
  const most = highest === undefined ? [] : [`at most ${textOf(highest)}`];
  return [...least, ...most].join(" and ");
}

/** One value at its place in the data. Each check raises, or does nothing. */
class Subject {
  constructor(
    private readonly args: Arguments,
    readonly value: Value,
    private readonly path: string,
  ) {}

  checkPresent(): void {
    if (this.value === null) this.fail("REQUIRED", "a value");
  }

  checkType(types: readonly string[]): void {
    if (!types.some((type) => isOfType(this.value, type))) this.fail("TYPE", types.join(" or "));
  }

  checkNonblank(): void {
    if (typeof this.value !== "string") this.fail("NONBLANK", "a non-blank string");
    if (trimText(this.value) === "") this.fail("NONBLANK", "a non-blank string", "a blank one");
  }

  checkSchema(schema: Schema): void {
    if (!(this.value instanceof MixMap)) this.fail("TYPE", "map");
    for (const [name, rules] of schema) {
      const field = new Subject(this.args, this.value.entries.get(name) ?? null, fieldPath(this.path, name));
      field.check(rules);
    }
  }

  private check({ required, types, nonblank, choices, range, length, items, schema }: Rules): void {
    const { value } = this;
    if (value === null && !required) return;
    this.checkPresent();
    if (types) this.checkType(types);
    if (nonblank) this.checkNonblank();
    if (choices && !choices.some((choice) => equalScalars(choice, value))) {
      this.fail("ENUM", `one of ${choices.map(textOf).join(", ")}`, `another ${typeOf(value)}`);
    }
    if (range) this.checkBounds("RANGE", typeof value === "number" ? value : this.fail("TYPE", "number"), range);
    if (length) this.checkBounds("LENGTH", this.length(), length);
    if (items) this.checkItems(items);
    if (schema) this.checkSchema(schema);
  }

  private length(): number {
    if (typeof this.value === "string") return codePointsOf(this.value).length;
    return isCollection(this.value) ? this.value.size : this.fail("TYPE", "string or list or map");
  }

  private checkBounds(rule: "RANGE" | "LENGTH", number: number, bounds: Bounds): void {
    if (number >= (bounds.lowest ?? number) && number <= (bounds.highest ?? number)) return;
    this.fail(rule, `${rule === "LENGTH" ? "a length" : "a number"} of ${describeBounds(bounds)}`, textOf(number));
  }

  private checkItems(rules: Rules): void {
    if (!(this.value instanceof MixList)) this.fail("TYPE", "list");
    for (const [index, item] of this.value.items.entries()) {
      new Subject(this.args, item, `${this.path}[${index}]`).check(rules);
    }
  }

  private fail(rule: Violated, expected: string, shown?: string): never {
    throw violation(this.args, rule, { path: this.path, expected, actual: this.value }, shown);
  }
}

function entryOf(args: Arguments): Value {
  return args.map(0).entries.get(args.text(1)) ?? null;
}

export const VALIDATION: BuiltinTable = {
  validate: takes(2, (args) => {
    new Subject(args, args.value(0), "").checkSchema(new SpecReader(args).schema(args.value(1), ""));
    return args.value(0);
  }),
  require_key: takes(2, (args) => {
    new Subject(args, entryOf(args), args.text(1)).checkPresent();
    return entryOf(args);
  }),
  expect_type: takes(2, (args) => {
    new Subject(args, args.value(0), "value").checkType(new SpecReader(args).types(args.value(1), "type"));
    return args.value(0);
  }),
  nonblank: takes([1, 2], (args) => {
    new Subject(args, args.value(0), args.optionalText(1) ?? "value").checkNonblank();
    return args.value(0);
  }),
  get_or: takes(3, (args) => entryOf(args) ?? args.value(2)),
};
