import type { Environment } from "../../host/program.ts";

const LONGEST_NAME = 40;
const LONGEST_SUMMARY = 400;

function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

function shapeOf(value: unknown): string {
  if (typeof value === "string") return `<str:${value.length} chars>`;
  if (Array.isArray(value)) return `<arr:${value.length}>`;
  if (typeof value === "object" && value !== null) return `<obj:${Object.keys(value).length} keys>`;
  return String(value);
}

/** A call's arguments on one line, with the size of each string in place of its text. */
export function summarise(input: unknown): string {
  const fields = Object.entries(input ?? {}).map(([key, value]) => {
    const name = clip(key, LONGEST_NAME).replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, "?");
    return `${name}=${shapeOf(value)}`;
  });
  return clip(`{${fields.join(", ")}}`, LONGEST_SUMMARY);
}

/** Only a directive that names this program counts: a bare `trace` was probably meant for another. */
export function tracesArguments({ RUST_LOG = "" }: Environment): boolean {
  const directives = RUST_LOG.split(",").map((directive) => directive.trim().toLowerCase());
  return directives.findLast((directive) => directive.startsWith("cosmix_mcp=")) === "cosmix_mcp=trace";
}
