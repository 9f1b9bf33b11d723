import { Cursor } from "./syntax/cursor.ts";
import { Source } from "./syntax/source.ts";
import type { Token } from "./syntax/token.ts";
import { MixList, MixMap, type Value } from "./values/value.ts";

export { MixSyntaxError } from "./syntax/source.ts";

const CONSTANTS = new Map<string, Value>([
  ["true", true],
  ["false", false],
  ["nil", null],
]);

const REFUSED_TOKENS: Partial<Record<Token["kind"], string>> = {
  variable: "variables",
  command: "command substitutions",
  template: 'substitutions in strings: use single quotes, or escape the "$" or leading "~"',
};

function readEntry(cursor: Cursor, entries: Map<string, Value>): void {
  const { at } = cursor.peek();
  const key = cursor.mapKey();
  if (entries.has(key)) throw cursor.error(`duplicate key '${key}'`, at);
  entries.set(key, readValue(cursor));
}

function readScalar(cursor: Cursor): Value {
  const sign = cursor.take("-") ? -1 : 1;
  const token = cursor.peek();
  const refused = REFUSED_TOKENS[token.kind];
  if (refused) throw cursor.error(`strict data has no ${refused}`);
  if (sign < 0 && token.kind !== "number") throw cursor.expected("a number after '-'");
  if (!["number", "string", "word", "keyword"].includes(token.kind)) throw cursor.expected("a plain value");
  cursor.next();
  if (cursor.sees("(")) throw cursor.error("strict data has no calls", token.at);
  if (token.kind === "number") return sign * token.value;
  if (token.kind === "string") return token.text;
  const constant = CONSTANTS.get(token.text);
  return constant === undefined ? cursor.source.text.slice(token.at, token.end) : constant;
}

function readValue(cursor: Cursor): Value {
  return cursor.nested(() => {
    if (cursor.take("[")) return new MixList(cursor.separated("]", () => readValue(cursor)));
    if (!cursor.take("{")) return readScalar(cursor);
    const entries = new Map<string, Value>();
    cursor.separated("}", () => readEntry(cursor, entries));
    return new MixMap(entries);
  });
}

function readUnbracedPairs(cursor: Cursor): MixMap {
  const entries = new Map<string, Value>();
  while (cursor.peek().kind !== "eof") {
    readEntry(cursor, entries);
    const separated = cursor.take(",") || ["newline", "eof"].includes(cursor.peek().kind);
    if (!separated) throw cursor.expected("a new line or ',' after the value (quote text that is not one word)");
    cursor.skipNewlines();
  }
  return new MixMap(entries);
}

/** Reads a strict-data document as a Mix value. It shares the lexer, and has no way to evaluate anything. */
export function readData(text: string): Value {
  const cursor = new Cursor(new Source(text));
  cursor.skipNewlines();
  const document = cursor.seesAny(["{", "["]) ? readValue(cursor) : readUnbracedPairs(cursor);
  cursor.skipNewlines();
  if (cursor.peek().kind !== "eof") throw cursor.expected("the end of the document");
  return document;
}

function toPlain(value: Value): unknown {
  if (value instanceof MixList) return value.items.map(toPlain);
  if (!(value instanceof MixMap)) return value;
  return Object.fromEntries(value.entries.entries().map(([key, item]) => [key, toPlain(item)]));
}

/** Reads a `*.conf.mix` file as plain objects, arrays and scalars, or throws a `MixSyntaxError`. */
export function parseMixData(text: string): unknown {
  return toPlain(readData(text));
}
