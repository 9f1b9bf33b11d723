import { endsBlock, type Line, unmarkedLines } from "./line.ts";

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
  if (!endsBlock(beforeThat) || !PARAGRAPH.test(previous.text)) return;
  previous.level = underline.startsWith("=") ? 1 : 2;
  previous.title = previous.text.trim();
  line.isDecoration = true;
}

export function markdownLines(markdown: string): Line[] {
  const lines = unmarkedLines(markdown);
  let closes: ((line: string) => boolean) | undefined;
  for (const [index, line] of lines.entries()) {
    line.isLiteral = closes !== undefined;
    if (!closes) markHeading(line, lines[index - 1], lines[index - 2]);
    if (!closes) closes = closerOf(line.text);
    else if (closes(line.text)) closes = undefined;
  }
  return lines;
}
