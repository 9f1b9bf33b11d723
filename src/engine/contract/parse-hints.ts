/** What people type or paste that keeps a file from parsing, and the remedy. Bun's parsers name no line. */
type Mistake = [pattern: RegExp, advice: string];

const PASTED: Mistake[] = [
  [/^(<{7}|>{7}) /, "is a merge conflict marker. Resolve the conflict."],
  [/^```/, "is a Markdown code fence. Remove it."],
  [/^[ -]*("?\w+"?:)?\u00a0/, "has a no-break space. Type a plain one."],
];

export const JSON_MISTAKES: Mistake[] = [...PASTED, [/(^|[{[:,])\s*[“”]/, 'has curly quotes. Type straight ones (").']];

export const YAML_MISTAKES: Mistake[] = [
  ...PASTED,
  [/^ *\t/, "has a tab. YAML is indented with spaces, not tabs."],
  [/^[ -]*(brief|purpose): +([`@*%]|[^\s"'|>].*:( |$))/, "holds text that YAML takes for syntax. Put it in quotes."],
];

/** A sentence about the likeliest cause, with a space in front, or nothing. For text that has failed to parse. */
export function likelyCause(text: string, mistakes: readonly Mistake[]): string {
  const lines = text.split(/\r?\n/);
  for (const [pattern, advice] of mistakes) {
    const index = lines.findIndex((line) => pattern.test(line));
    if (index >= 0) return ` Line ${index + 1} ${advice}`;
  }
  return "";
}
