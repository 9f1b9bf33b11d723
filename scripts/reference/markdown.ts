export const GENERATED = "<!-- Written by `bun run docs` from the operations' definitions. Edit those. -->";

export function code(text: string): string {
  return `\`${text}\``;
}

/** Descriptions are plain text but for their code spans, and `<id>` would otherwise vanish as a tag. */
export function prose(text: string): string {
  return text.replace(/`[^`]*`|[<*]/g, (match) => (match.startsWith("`") ? match : `\\${match}`));
}

export function linkTo(heading: string): string {
  return `[${code(heading)}](#${heading.replaceAll(" ", "-")})`;
}

export function block(language: string, text: string): string {
  return `\`\`\`${language}\n${text}\n\`\`\``;
}

/** Nothing, if there are no rows. */
export function table(header: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

export function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}
