import { endsBlock, type Line, unmarkedLines } from "./line.ts";

const PREFIXED_TITLE = /^(={1,6})[ \t]+(\S.*)$/;
/** The underlines of the older two-line titles, from the first level down. */
const UNDERLINES = "=-~^+";
const UNDERLINE = /^([=~^+-])\1+$/;
/** By this much may an underline differ in length from its title. */
const UNDERLINE_SLACK = 2;
const LITERAL_DELIMITER = /^([-./+])\1{3,}$|^```/;
/** Anchors, and attributes of the document. */
const SILENT = /^(\[\[[^\]]*\]\]$|:[\w-]+!?:( |$))/;

function markUnderlined(line: Line, title: Line | undefined, above: Line | undefined): boolean {
  const underline = line.text.trimEnd();
  if (!UNDERLINE.test(underline) || !title || endsBlock(title) || title.isLiteral) return false;
  const text = title.text.trimEnd();
  const fits = Math.abs(text.length - underline.length) <= UNDERLINE_SLACK;
  // A line in brackets or after a dot describes the block that the dashes open.
  if (!fits || !endsBlock(above) || /^[\s.[+]/.test(text)) return false;
  title.level = UNDERLINES.indexOf(underline.charAt(0)) + 1;
  title.title = text;
  line.isDecoration = true;
  return true;
}

function markPrefixed(line: Line): void {
  const [, signs = "", title = ""] = line.text.trimEnd().match(PREFIXED_TITLE) ?? [];
  line.level = signs.length;
  line.title = title.replace(/ =+$/, "");
}

/** Also reads plain text, whose titles are underlined in the same way. */
export function asciidocLines(document: string): Line[] {
  const lines = unmarkedLines(document);
  const lastSeen = new Map(lines.map(({ text }, index) => [text.trimEnd(), index]));
  let closer: string | undefined;
  for (const [index, line] of lines.entries()) {
    const text = line.text.trimEnd();
    line.isLiteral = closer !== undefined;
    if (text === closer) closer = undefined;
    if (line.isLiteral || markUnderlined(line, lines[index - 1], lines[index - 2])) continue;
    line.isDecoration = SILENT.test(text);
    markPrefixed(line);
    const delimiter = text.match(LITERAL_DELIMITER)?.[0];
    // Dashes that nothing closes are only a rule.
    if (delimiter && (lastSeen.get(delimiter) ?? 0) > index) closer = delimiter;
  }
  return lines;
}
