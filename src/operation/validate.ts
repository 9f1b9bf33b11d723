import type { Static, TSchema } from "typebox";
import type { TLocalizedValidationError as ValidationError } from "typebox/error";
import { Check, Errors } from "typebox/schema";
import { Refusal } from "../host/refusal.ts";
import type { JsonSchema } from "./json-schema.ts";
import { didYouMean } from "./suggest.ts";

const LONGEST_QUOTE = 80;

const TYPE_WORDS: Record<string, string> = {
  boolean: "true or false",
  object: "a set of keys with values",
  array: "a list",
};

/** A user's text, fit to stand in a one-line message. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? String(value);
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}

function fieldName(...pointer: string[]): string {
  const steps = pointer.flatMap((part) => part.split("/")).filter(Boolean);
  return steps
    .reduce((name, step) => (/^\d+$/.test(step) ? `${name}[${step}]` : `${name}.${step}`), "")
    .replace(/^\./, "");
}

/** The schemas on the way to an error, outermost first. */
function schemasTo(root: JsonSchema, error: ValidationError): JsonSchema[] {
  const trail: JsonSchema[] = [root];
  for (const step of error.schemaPath.split("/").slice(1)) {
    const next = (trail.at(-1) as Record<string, JsonSchema | undefined>)[step];
    if (typeof next !== "object") break;
    trail.push(next);
  }
  return trail;
}

function explain(root: JsonSchema, errors: ValidationError[]): string {
  // A mistyped key also shows as a missing one, and the typo is the better clue.
  const error = errors.find(({ keyword }) => keyword === "additionalProperties") ?? errors[0];
  if (!error) return "the value is not valid.";
  const trail = schemasTo(root, error);
  const field = fieldName(error.instancePath) || "the input";
  if (error.keyword === "additionalProperties") {
    const [key = ""] = error.params.additionalProperties;
    const known = Object.keys(trail.at(-1)?.properties ?? {});
    const hint = didYouMean(key, known) || ` Known keys: ${known.join(", ") || "none"}.`;
    return `unknown key ${quote(fieldName(error.instancePath, key))}.${hint}`;
  }
  if (error.keyword === "required") {
    return `${fieldName(error.instancePath, error.params.requiredProperties[0] ?? "")} is required.`;
  }
  const expected = trail.findLast((schema) => typeof schema.expected === "string")?.expected;
  if (expected) return `${field} must be ${expected}.`;
  if (error.keyword === "enum") return `${field} must be one of ${error.params.allowedValues.join(", ")}.`;
  const type = error.keyword === "type" ? TYPE_WORDS[String(trail.at(-1)?.type)] : undefined;
  if (type) return `${field} must be ${type}.`;
  return `${field} ${error.message}.`;
}

/** Returns the value, or refuses it in one line that names the field and, if given, where it came from. */
export function validate<Schema extends TSchema>(schema: Schema, value: unknown, source?: string): Static<Schema> {
  if (Check(schema, value)) return value as Static<Schema>;
  const problem = explain(schema as JsonSchema, Errors(schema, value)[1]);
  throw new Refusal("invalid", `${source ?? "Invalid input"}: ${problem}`);
}
