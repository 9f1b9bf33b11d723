/** @jsxImportSource ../jsx */
import { LaunchOptions } from "../../../engine/contract/launch-options.ts";
import type { Form } from "../form.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { Field } from "./controls.tsx";

/** Each launch option has a field, made from its schema. Ticking a box turns its option from the default. */

interface Schema {
  type?: string;
  default?: unknown;
  description?: string;
}

const OPTIONS = Object.entries(LaunchOptions.properties) as [string, Schema][];

/** An option that is not listed here goes by its name and its description. */
const WORDING: Record<string, { label: string; placeholder?: string }> = {
  target: { label: "Target branch", placeholder: "The one that is checked out" },
  land: { label: "Hold for my review before landing" },
  agent: { label: "Agent", placeholder: "claude, codex, gemini, opencode…" },
  model: { label: "Model", placeholder: "The config's" },
  budget: { label: "Budget in dollars", placeholder: "It pauses there" },
  queue: { label: "Put it in the backlog" },
  after: { label: "Begin once this workflow has landed", placeholder: "A workflow's id" },
  sandbox: { label: "Run in the sandbox, even if the config does not" },
};

function OptionField({ name, schema }: { name: string; schema: Schema }): Markup {
  const { label, placeholder } = WORDING[name] ?? { label: name, placeholder: schema.description };
  return schema.type === "boolean" ? (
    <label class="choice">
      <input type="checkbox" name={name} />
      {label}
    </label>
  ) : (
    <Field label={label} hint="optional">
      <input name={name} placeholder={placeholder} />
    </Field>
  );
}

export function LaunchOptionFields(): Markup {
  return (
    <>
      {OPTIONS.map(([name, schema]) => (
        <OptionField name={name} schema={schema} />
      ))}
    </>
  );
}

function postedValue(form: Form, name: string, schema: Schema): unknown {
  if (schema.type === "boolean") return form.has(name) ? !schema.default : undefined;
  const text = form.line(name);
  return text !== undefined && schema.type !== "string" ? Number(text) : text;
}

/** They are not yet checked against their schemas. */
export function launchOptionsFrom(form: Form): Record<string, unknown> {
  return Object.fromEntries(OPTIONS.map(([name, schema]) => [name, postedValue(form, name, schema)]));
}
