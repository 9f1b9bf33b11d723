import type { Static, TObject } from "typebox";
import { Check } from "typebox/schema";
import { Refusal } from "../../host/refusal.ts";
import type { JsonSchema } from "../../operation/json-schema.ts";
import { validate } from "../../operation/validate.ts";

/** The fields of a posted form. One that was left blank is undefined. */
export class Form {
  private readonly fields: URLSearchParams;

  constructor(body: string) {
    this.fields = new URLSearchParams(body);
  }

  line(name: string): string | undefined {
    return this.fields.get(name)?.trim() || undefined;
  }

  /** As it was typed. Browsers turn a text area's line ends into CRLF on the way. */
  text(name: string): string {
    return (this.fields.get(name) ?? "").replaceAll("\r\n", "\n");
  }

  has(name: string): boolean {
    return this.fields.has(name);
  }
}

/** The parameters of an address: its path's, over its query's. */
export type Address = Record<string, string | undefined>;

export function numberIn(text: string | undefined): number | undefined {
  return text && /^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined;
}

/** What the pages call each field of a request. */
const LABELS: Record<string, string> = {
  prompt: "The goal",
  brief_id: "The stored brief",
  target: "The target branch",
  repo_url: "The workspace",
};

function complaintAbout(text: string, schema: JsonSchema & { maxLength?: number }): string {
  const { maxLength = Infinity, expected = "something else" } = schema;
  if (!text.trim()) return "is empty";
  if (text.length <= maxLength) return `must be ${expected}`;
  return `is too long: it has ${text.length.toLocaleString("en")} characters, and may have ${maxLength.toLocaleString("en")}`;
}

/** Checks a form's fields against the schema that the API uses for the same request, and refuses in the page's words. */
export function checked<Schema extends TObject>(schema: Schema, fields: object): Static<Schema> {
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  const { properties = {}, required = [] } = schema as JsonSchema;
  for (const [name, field] of Object.entries(properties)) {
    const value = given[name] ?? (required.includes(name) ? "" : undefined);
    if (typeof value !== "string" || Check(field, value)) continue;
    throw new Refusal("invalid", `${LABELS[name] ?? `The ${name}`} ${complaintAbout(value, field)}.`);
  }
  return validate(schema, given);
}
