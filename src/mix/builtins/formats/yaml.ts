import type { Document, ParsedNode } from "yaml";
import { textOf } from "../../values/text.ts";
import { isCollection, MixList, MixMap, typeOf, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";

const MAX_NESTING = 256;

/** Bun's own YAML resolves merge keys and cannot tell one list from several documents. This is slow to load. */
function library(): typeof import("yaml") {
  return require("yaml");
}

function checkDepth(depth: number): void {
  if (depth > MAX_NESTING) throw new Error(`nested deeper than ${MAX_NESTING} levels`);
}

function keyOf(parsed: unknown): string {
  if (typeof parsed === "object" && parsed !== null) throw new Error("a list or a map cannot be a key");
  return parsed === null ? "null" : textOf(parsed as Value);
}

function fromYaml(parsed: unknown, depth = 0): Value {
  checkDepth(depth);
  if (Array.isArray(parsed)) return new MixList(parsed.map((item) => fromYaml(item, depth + 1)));
  if (parsed instanceof Map) {
    return new MixMap(new Map(parsed.entries().map(([key, item]) => [keyOf(key), fromYaml(item, depth + 1)])));
  }
  return (parsed ?? null) as Value;
}

function isSameKey(left: ParsedNode, right: ParsedNode): boolean {
  const { isScalar } = library();
  return isScalar(left) && isScalar(right) && left.source === right.source;
}

/** A key stays as it was written, so that `1.10` is not `1.1`. So does a value that is no finite number. */
function keepWrittenText(document: Document): void {
  library().visit(document, {
    Scalar(role, scalar) {
      const isNotFinite = typeof scalar.value === "number" && !Number.isFinite(scalar.value);
      if (role === "key" || isNotFinite) scalar.value = scalar.source;
    },
  });
}

function parse(args: Arguments): Value {
  const wantsAll = args.options(1, ["docs"]).bool("docs");
  const options = { schema: "core", merge: false, resolveKnownTags: false, prettyErrors: true, uniqueKeys: isSameKey };
  const parsed = library().parseAllDocuments(args.text(0), options);
  const documents = parsed.map((document) => {
    const [error] = document.errors;
    if (error) throw args.error(error.message.replace(/:?\n.*/s, ""));
    keepWrittenText(document);
    return fromYaml(document.toJS({ mapAsMap: true, maxAliasCount: 10_000 }));
  });
  if (wantsAll) return new MixList(documents);
  if (documents.length > 1) throw args.error(`there are ${documents.length} documents; pass {docs: true} for a list`);
  return documents[0] ?? null;
}

function toYaml(value: Value, depth = 0): unknown {
  checkDepth(depth);
  if (value instanceof MixList) return value.items.map((item) => toYaml(item, depth + 1));
  if (isCollection(value)) return new Map(value.entries.entries().map(([key, item]) => [key, toYaml(item, depth + 1)]));
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`cannot encode ${textOf(value)} as YAML`);
  if (typeof value === "object" && value !== null) throw new Error(`cannot encode a ${typeOf(value)} value as YAML`);
  return value;
}

/** `compat` quotes what an older reader would take for a bool, such as `on`. */
function encode(value: Value): string {
  return library().stringify(toYaml(value), { compat: "yaml-1.1", lineWidth: 0 });
}

export const YAML: BuiltinTable = {
  yaml_parse: takes([1, 2], (args) => args.attempt(() => parse(args))),
  yaml_encode: takes(1, (args) => args.attempt(() => encode(args.value(0)))),
};
