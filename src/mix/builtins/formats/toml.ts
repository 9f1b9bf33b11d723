import { MixError } from "../../error.ts";
import { MixList, MixMap, typeOf, type Value } from "../../values/value.ts";
import { type BuiltinTable, takes } from "../builtin.ts";

function fromToml(parsed: unknown): Value {
  if (Array.isArray(parsed)) return new MixList(parsed.map(fromToml));
  if (typeof parsed !== "object" || parsed === null) return parsed as Value;
  // A date or a time.
  if (Symbol.toStringTag in parsed) return String(parsed);
  return new MixMap(new Map(Object.entries(parsed).map(([key, item]) => [key, fromToml(item)])));
}

function toToml(value: Value, path: string): unknown {
  if (value instanceof MixList) return value.items.map((item, index) => toToml(item, `${path}[${index}]`));
  if (value instanceof MixMap) {
    return Object.fromEntries(value.entries.entries().map(([key, item]) => [key, toToml(item, `${path}.${key}`)]));
  }
  if (typeof value === "number" ? Number.isFinite(value) : typeof value !== "object") return value;
  const type = typeOf(value);
  const details = MixMap.of({ path, type });
  throw new MixError(`toml_encode: TOML cannot hold the ${type} at ${path}`, "TOML_UNREPRESENTABLE", { details });
}

export const TOML: BuiltinTable = {
  toml_parse: takes(1, (args) => args.attempt(() => fromToml(Bun.TOML.parse(args.text(0))))),
  toml_encode: takes(1, (args) => args.attempt(() => Bun.TOML.stringify(toToml(args.map(0), "$")) ?? "")),
};
