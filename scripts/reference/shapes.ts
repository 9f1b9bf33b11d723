import * as contract from "../../src/engine/contract/shapes.ts";
import type { JsonSchema } from "../../src/operation/json-schema.ts";
import { code, paragraphs, prose, table } from "./markdown.ts";

/** The results that many operations share. Each is spelled out once, and linked to from everywhere else. */
const NAMED_SHAPES = Object.entries(contract) as [string, JsonSchema][];

function nameOf(schema: JsonSchema): string | undefined {
  return NAMED_SHAPES.find(([, shape]) => Bun.deepEquals(shape, schema))?.[0];
}

function spelledOut(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map((value) => code(String(value))).join(", ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.type === "array") return `list of ${typeOf(schema.items ?? {})}`;
  if (schema.type === "undefined" || schema.type === "void") return "nothing";
  if (!schema.properties) return schema.type ?? "any value";
  const keys = Object.keys(schema.properties).map((key) => (schema.required?.includes(key) ? key : `${key}?`));
  return code(`{${keys.join(", ")}}`);
}

export function typeOf(schema: JsonSchema): string {
  const name = nameOf(schema);
  return name ? `[${name}](cli.md#${name.toLowerCase()})` : spelledOut(schema);
}

export function fieldTable(heading: string, { properties = {}, required = [] }: JsonSchema): string {
  const rows = Object.entries(properties).map(([key, schema]) => [
    code(required.includes(key) ? key : `${key}?`),
    typeOf(schema),
    prose(schema.description ?? ""),
  ]);
  return table([heading, "Type", "Meaning"], rows);
}

export function shapeSections(): string[] {
  return NAMED_SHAPES.map(([name, shape]) => paragraphs(`### ${name}`, fieldTable("Key", shape) || spelledOut(shape)));
}
