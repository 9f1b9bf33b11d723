import { messageOf } from "../../../host/refusal.ts";
import { MixError } from "../../error.ts";
import { MixList, MixMap, typeOf, type Value } from "../../values/value.ts";
import { type BuiltinTable, takes } from "../builtin.ts";
import { parseWithPosition } from "./positions.ts";

const OFFSET_TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)/gi;
const INEXACT_INTEGER = /Integer cannot be losslessly represented.*1\)/;

function fromToml(parsed: unknown, restore: (text: string) => string): Value {
  if (Array.isArray(parsed)) return new MixList(parsed.map((item) => fromToml(item, restore)));
  if (typeof parsed === "string") return restore(parsed);
  if (typeof parsed !== "object" || parsed === null) return parsed as Value;
  // A date or a time.
  if (Symbol.toStringTag in parsed) return restore(String(parsed));
  return new MixMap(new Map(Object.entries(parsed).map(([key, item]) => [restore(key), fromToml(item, restore)])));
}

/** Bun turns a time with an offset into UTC. So the Nth goes through it as N ms after 1970, and is then put back. */
function parseKeepingOffsets(text: string): Value {
  const written: string[] = [];
  const numbered = text.replace(OFFSET_TIME, (time) => new Date(written.push(time) - 1).toISOString());
  const restore = (part: string): string => part.replace(OFFSET_TIME, (time) => written[Date.parse(time)] ?? time);
  return fromToml(Bun.TOML.parse(numbered), restore);
}

/** Faults are looked for in the text as it was written. */
function checkSyntax(text: string): void {
  try {
    parseWithPosition("toml", text, Bun.TOML.parse);
  } catch (error) {
    throw new Error(
      messageOf(error).replace(INEXACT_INTEGER, "a number is exact only below 2^53, so quote the integer"),
    );
  }
}

function parse(text: string): Value {
  checkSyntax(text);
  return parseKeepingOffsets(text);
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
  toml_parse: takes(1, (args) => args.attempt(() => parse(args.text(0)))),
  toml_encode: takes(1, (args) => args.attempt(() => Bun.TOML.stringify(toToml(args.map(0), "$")) ?? "")),
};
