import { MixError } from "../error.ts";
import { isInt64, textOf } from "./text.ts";
import { compareText } from "./unicode.ts";
import { MixList, MixMap, typeOf, type Value } from "./value.ts";

/** What tells JSON and strict data apart. */
interface Notation {
  name: string;
  nil: string;
  /** What follows a comma or colon on one line. */
  space: string;
  quote(text: string): string;
  number(value: number): string;
  entries(map: MixMap): Iterable<[string, Value]>;
  /** What stands for a function or bytes, if anything may. */
  opaque?: string;
}

function sortedByKey<Item>(entries: Iterable<[string, Item]>): [string, Item][] {
  return [...entries].sort(([left], [right]) => compareText(left, right));
}

const JSON_NOTATION: Notation = {
  name: "JSON",
  nil: "null",
  space: "",
  quote: (text) => JSON.stringify(text),
  number: (value) => (isInt64(value) ? textOf(value) : String(value)),
  entries: (map) => sortedByKey(map.entries),
  opaque: "null",
};

const DATA_ESCAPES: Record<string, string> = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\x1b": "\\e" };

function escapeForData(character: string): string {
  if ('"\\$~'.includes(character)) return `\\${character}`;
  return DATA_ESCAPES[character] ?? `\\u{${character.charCodeAt(0).toString(16)}}`;
}

const DATA_NOTATION: Notation = {
  name: "strict data",
  nil: "nil",
  space: " ",
  quote: (text) => `"${text.replace(/["\\$\p{Cc}]|^~(?=\/|$)/gu, escapeForData)}"`,
  number: textOf,
  entries: (map) => map.entries,
};

function encodeScalar(value: Exclude<Value, MixList | MixMap>, notation: Notation): string {
  if (value === null) return notation.nil;
  if (typeof value === "string") return notation.quote(value);
  if (typeof value === "boolean") return String(value);
  if (typeof value === "number" && Number.isFinite(value)) return notation.number(value);
  if (typeof value === "object" && notation.opaque) return notation.opaque;
  const what = typeof value === "object" ? `a ${typeOf(value)} value` : `the non-finite number ${textOf(value)}`;
  throw new MixError(`cannot encode ${what} as ${notation.name}`);
}

/** `indent` is that of the current line, and absent for output on one line. */
function encode(value: Value, notation: Notation, indent?: string): string {
  const inner = indent === undefined ? undefined : `${indent}  `;
  const enclose = (open: string, parts: string[], close: string): string => {
    if (inner === undefined || parts.length === 0) return open + parts.join(`,${notation.space}`) + close;
    return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
  };
  if (value instanceof MixList) {
    const items = value.items.map((item) => encode(item, notation, inner));
    return enclose("[", items, "]");
  }
  if (value instanceof MixMap) {
    const colon = inner === undefined ? `:${notation.space}` : ": ";
    const pair = ([key, item]: [string, Value]): string => notation.quote(key) + colon + encode(item, notation, inner);
    return enclose("{", Array.from(notation.entries(value), pair), "}");
  }
  return encodeScalar(value, notation);
}

export function encodeJson(value: Value, pretty = false): string {
  return encode(value, JSON_NOTATION, pretty ? "" : undefined);
}

export function encodeData(value: Value, pretty = false): string {
  return encode(value, DATA_NOTATION, pretty ? "" : undefined);
}

/** The value of what `JSON.parse` gave, with every map's keys sorted. */
export function fromJson(json: unknown): Value {
  if (Array.isArray(json)) return new MixList(json.map(fromJson));
  if (typeof json === "number" && !Number.isFinite(json)) throw new MixError("a JSON number is out of range");
  if (typeof json !== "object" || json === null) return json as Value;
  return new MixMap(new Map(sortedByKey(Object.entries(json)).map(([key, item]) => [key, fromJson(item)])));
}
