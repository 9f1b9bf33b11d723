import { join } from "node:path";
import { listFolder, readText } from "../../../host/files.ts";

/** JSON that will be committed is laid out as Prettier would, since a gate may check the format of every file. */

interface Style {
  indent: string;
  width: number;
}

const STYLE_FILE = /^(\.prettierrc.*|prettier\.config\..*|biome\.jsonc?|package\.json|\.editorconfig)$/;
const WIDTH_SETTING = /(?:printWidth|lineWidth|max_line_length)\W+(\d+)/;

function indentOf(text: string | undefined): string | undefined {
  return text?.match(/^\{\r?\n([ \t]+)"/)?.[1];
}

function styleOf(root: string, existing: string | undefined): Style {
  // Reversed, so that .editorconfig, which the formatters' own files override, comes last.
  const names = listFolder(root).filter((name) => STYLE_FILE.test(name));
  const settings = names.reverse().map((name) => readText(join(root, name)));
  const width = Number(settings.join("\n").match(WIDTH_SETTING)?.[1] ?? 80);
  const samples = [existing, readText(join(root, "tsconfig.json")), ...settings];
  return { indent: samples.map(indentOf).find(Boolean) ?? "  ", width };
}

function layOut(value: unknown, style: Style, margin = "", taken = 0): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  if (entries.length === 0) return `${open}${close}`;
  if (Array.isArray(value) && value.every((item) => typeof item !== "object")) {
    const line = `[${value.map((item) => JSON.stringify(item)).join(", ")}]`;
    if (margin.replaceAll("\t", "  ").length + taken + line.length <= style.width) return line;
  }
  const inner = margin + style.indent;
  const lines = entries.map(([key, item], index) => {
    const label = Array.isArray(value) ? "" : `${JSON.stringify(key)}: `;
    const comma = index < entries.length - 1 ? "," : "";
    return inner + label + layOut(item, style, inner, label.length + comma.length) + comma;
  });
  return [open, ...lines, margin + close].join("\n");
}

/** A file that already has one item a line, as Claude Code writes them, stays so. */
export function formatForRepo(root: string, value: object, existing?: string): string {
  const style = styleOf(root, existing);
  const isSpreadOut = existing !== undefined && /\[\r?\n\s*"/.test(existing) && !/\["/.test(existing);
  return `${isSpreadOut ? JSON.stringify(value, null, style.indent) : layOut(value, style)}\n`;
}
