import { Refusal } from "../host/refusal.ts";
import type { JsonSchema } from "./json-schema.ts";
import type { Operation } from "./operation.ts";
import { didYouMean } from "./suggest.ts";
import { quote } from "./validate.ts";

/** The parts of an operation that shape its command line. */
export type Signature = Pick<Operation<never>, "name" | "description" | "input" | "cli">;

export interface Parameter {
  field: string;
  schema: JsonSchema;
  required: boolean;
  /** Without its dashes. Absent for a positional. */
  flag?: string;
}

export function commandOf(operation: Signature): string {
  return operation.cli?.command ?? operation.name.replaceAll("_", "-");
}

/** Positionals in order, then flags. */
export function parametersOf({ input, cli }: Signature): Parameter[] {
  const { properties = {}, required = [] } = input as JsonSchema;
  const positionals = cli?.positionals ?? [];
  const flagged = Object.keys(properties).filter((field) => !positionals.includes(field));
  return [...positionals, ...flagged].map((field) => ({
    field,
    schema: properties[field] ?? {},
    required: required.includes(field),
    flag: flagged.includes(field) ? (cli?.flags?.[field] ?? field.replaceAll("_", "-")) : undefined,
  }));
}

/** Where a list of lists is wanted, one list of words counts as its only item. */
function listInJson(text: string, schema: JsonSchema): unknown {
  try {
    const list: unknown = JSON.parse(text);
    const isOneItem =
      schema.items?.type === "array" && Array.isArray(list) && /^\S+$/.test(list[0] ?? "") && !list.some(Array.isArray);
    return isOneItem ? [list] : list;
  } catch {
    return text;
  }
}

function asWord(value: unknown): string {
  return Array.isArray(value) && value.some((item) => typeof item !== "number") ? JSON.stringify(value) : String(value);
}

/** Text that does not read exactly as its type is passed on as text, for validation to refuse by name. */
export function convert(text: string, schema: JsonSchema): unknown {
  switch (schema.type) {
    case "boolean":
      return text === "true" || text === "false" ? text === "true" : text;
    case "integer":
    case "number":
      return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
    case "array": {
      if (/^\s*\[\s*["[\]]/.test(text) || schema.items?.type === "array") return listInJson(text, schema);
      // A comma within braces belongs to a glob.
      const items = text.split(/,(?![^{]*\})/).flatMap((item) => item.trim() || []);
      return items.map((item) => convert(item, schema.items ?? {}));
    }
    default:
      return text;
  }
}

/** The inverse of `parseArguments`, for a program that calls the command line. */
export function formatArguments(operation: Signature, input: Record<string, unknown>): string[] {
  const parameters = parametersOf(operation);
  const flags = parameters.filter(({ flag, field }) => flag && input[field] !== undefined);
  const positionals = parameters.filter(({ flag }) => !flag).map(({ field }) => input[field]);
  const given = positionals.slice(0, positionals.findLastIndex((value) => value !== undefined) + 1);
  return [
    ...commandOf(operation).split(" "),
    ...flags.map(({ flag, field }) => `--${flag}=${asWord(input[field])}`),
    "--",
    ...given.flat().map((value) => String(value ?? "")),
  ];
}

/**
 * Briefs are literal and often begin with a dash, as a Markdown list does. So a word is a flag only if
 * it has two dashes and, unless it names a known flag, no white space.
 */
export function parseArguments(operation: Signature, words: readonly string[]): Record<string, unknown> {
  const parameters = parametersOf(operation);
  const flags = new Map(parameters.flatMap((parameter) => (parameter.flag ? [[parameter.flag, parameter]] : [])));
  const open = parameters.filter(({ flag }) => !flag);
  const input: Record<string, unknown> = {};
  const rest = [...words];
  let flagsEnded = false;

  const takePositional = (word: string): void => {
    const [parameter] = open;
    if (!parameter) throw new Refusal("invalid", `Unexpected argument ${quote(word)}. Put text with spaces in quotes.`);
    if (parameter.schema.type === "array") {
      input[parameter.field] = [...((input[parameter.field] as string[] | undefined) ?? []), word];
      return;
    }
    open.shift();
    if (word !== "" || parameter.required) input[parameter.field] = convert(word, parameter.schema);
  };

  const takeFlag = (name: string, attached: string | undefined): void => {
    const negated = name.startsWith("no-") ? flags.get(name.slice(3)) : undefined;
    if (negated?.schema.type === "boolean" && attached === undefined) {
      input[negated.field] = false;
      return;
    }
    const parameter = flags.get(name);
    if (!parameter) {
      const known = [...flags.keys()].map((flag) => `--${flag}`);
      const takesWords = open.some(({ schema }) => schema.type === "array");
      const advice =
        didYouMean(`--${name}`, known) || (takesWords ? " To pass it on as an argument, put -- first." : "");
      throw new Refusal("invalid", `Unknown flag --${name}.${advice}`);
    }
    const text = attached ?? (parameter.schema.type === "boolean" ? "true" : rest.shift());
    if (text === undefined) throw new Refusal("invalid", `--${name} needs a value.`);
    const [before, value] = [input[parameter.field], convert(text, parameter.schema)];
    input[parameter.field] = Array.isArray(before) ? before.concat(value) : value;
  };

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, name, attached] = (flagsEnded ? null : word.match(/^--([a-z][\w-]*)(?:=(.*))?$/s)) ?? [];
    if (word === "--" && !flagsEnded) flagsEnded = true;
    else if (name && (flags.has(name) || !/\s/.test(word))) takeFlag(name, attached);
    else takePositional(word);
  }
  return input;
}
