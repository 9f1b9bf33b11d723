import type { Line } from "./formats/line.ts";

export interface Section {
  /** Its own heading. Empty for text that comes before any. */
  name: string;
  /** The top-level heading that it falls under, if any. */
  under: string;
  line: number;
  text: string;
}

/** In characters. One vector for much more than this is too vague to be found. */
const LONGEST_SECTION = 3000;

type Piece = Pick<Line, "text" | "number" | "level" | "isLiteral">;

/** A line too long for one section, cut after a space where it has one, and never inside a character. */
function piecesOf(line: Line): Piece[] {
  if (line.text.length <= LONGEST_SECTION) return [line];
  const most = LONGEST_SECTION / 2;
  const texts = line.text.match(new RegExp(`.{1,${most}}(?:\\s|$)|.{1,${most}}`, "gsu")) ?? [];
  return texts.map((text) => ({ ...line, text }));
}

/** Where to end a part: before its last subheading, else at its last blank line, else where it is full. */
function bestCut(pieces: readonly Piece[]): number {
  const subheading = pieces.findLastIndex(({ level }) => level > 0);
  const blank = pieces.findLastIndex(({ text, isLiteral }) => !isLiteral && text.trim() === "");
  return [subheading, blank].find((index) => index > 2) ?? pieces.length;
}

function lengthOf(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { text }) => sum + text.length + 1, 0);
}

function partsOf(lines: readonly Line[]): Piece[][] {
  const parts: Piece[][] = [];
  let open: Piece[] = [];
  let length = 0;
  for (const piece of lines.flatMap(piecesOf)) {
    while (open.length > 0 && length + piece.text.length > LONGEST_SECTION) {
      const cut = bestCut(open);
      parts.push(open.slice(0, cut));
      open = open.slice(cut);
      length = lengthOf(open);
    }
    open.push(piece);
    length += piece.text.length + 1;
  }
  return [...parts, open];
}

function textOf(part: readonly Piece[]): string {
  return part
    .map(({ text }) => text.trimEnd())
    .join("\n")
    .trim();
}

/** Splits at first- and second-level headings, and again wherever a section is too long. */
export function sectionsOf(document: readonly Line[]): Section[] {
  const blocks: { heading?: Line; lines: Line[] }[] = [{ lines: [] }];
  for (const line of document) {
    if (line.level === 1 || line.level === 2) blocks.push({ heading: line, lines: [] });
    else if (!line.isDecoration) blocks.at(-1)?.lines.push(line);
  }
  const sections: Section[] = [];
  let under = "";
  for (const { heading, lines } of blocks) {
    if (heading?.level === 1) under = heading.title;
    const parts = partsOf(lines).filter((part) => textOf(part) !== "");
    for (const [index, part] of parts.entries()) {
      const start = (index === 0 && heading) || part.find(({ text }) => text.trim() !== "");
      sections.push({ name: heading?.title ?? "", under, line: start?.number ?? 1, text: textOf(part) });
    }
  }
  // A file of nothing but headings is an outline, and they are its text.
  const outline = blocks.flatMap(({ heading }) => heading?.title || []).join("\n");
  if (sections.length > 0 || outline === "") return sections;
  return [{ name: "", under: "", line: 1, text: outline.slice(0, LONGEST_SECTION).toWellFormed() }];
}
