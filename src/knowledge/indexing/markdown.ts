/** One line of a Markdown file. */
export interface Line {
  text: string;
  number: number;
  offset: number;
  /** A heading's level, or 0. */
  level: number;
  title: string;
  /** The `===` or `---` that makes the line before it a heading. */
  isUnderline: boolean;
  /** Inside a code fence or an HTML comment, where nothing is markup. */
  isLiteral: boolean;
}

const HASHES = /^ {0,3}(#{1,6})(?:\s+(.*))?$/s;
const UNDERLINE = /^ {0,3}(=+|-+)[ \t]*$/;
// A fence may follow a list marker. Backticks that close on their own line are inline code.
const FENCE = /^\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?![^`]*`)|~{3,})/;
const PARAGRAPH = /^ {0,3}(?![-*+] |\d+[.)] |[>|<]|[-=*_]{3})\S/;

/** If this line opens a literal block, returns the test for the line that closes it. */
function closerOf(text: string): ((line: string) => boolean) | undefined {
  const fence = text.match(FENCE)?.[1];
  if (fence) {
    const closing = new RegExp(`^\\s*${fence}+\\s*$`);
    return (line) => closing.test(line);
  }
  return /^ {0,3}<!--/.test(text) && !text.includes("-->") ? (line) => line.includes("-->") : undefined;
}

function markHeading(line: Line, previous: Line | undefined, beforeThat: Line | undefined): void {
  const [, hashes, title = ""] = line.text.match(HASHES) ?? [];
  if (hashes) {
    line.level = hashes.length;
    line.title = title
      .trim()
      .replace(/(^|[ \t])#+$/, "")
      .trim();
    return;
  }
  const underline = line.text.match(UNDERLINE)?.[1];
  if (!underline || !previous || previous.level > 0 || previous.isLiteral) return;
  const standsAlone = !beforeThat?.text.trim() || beforeThat.level > 0 || beforeThat.isUnderline;
  if (!standsAlone || !PARAGRAPH.test(previous.text)) return;
  previous.level = underline.startsWith("=") ? 1 : 2;
  previous.title = previous.text.trim();
  line.isUnderline = true;
}

/** Finds the headings, and keeps each line's place: a renderer would give the text back without it. */
export function linesOf(markdown: string): Line[] {
  const lines: Line[] = [];
  let closes: ((line: string) => boolean) | undefined;
  for (const { 1: text = "", index: offset } of markdown.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const isLiteral = closes !== undefined;
    const line = {
      text,
      number: lines.length + 1,
      offset,
      level: 0,
      title: "",
      isUnderline: false,
      isLiteral,
    };
    if (!closes) markHeading(line, lines.at(-1), lines.at(-2));
    if (!closes) closes = closerOf(text);
    else if (closes(text)) closes = undefined;
    lines.push(line);
  }
  return lines;
}
