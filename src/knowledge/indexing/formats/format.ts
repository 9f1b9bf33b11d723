import { extname } from "node:path";
import { asciidocLines } from "./asciidoc.ts";
import type { Line } from "./line.ts";
import { markdownLines } from "./markdown.ts";
import { restructuredTextLines } from "./restructured-text.ts";

type Format = (document: string) => Line[];

const BY_EXTENSION = new Map<string, Format>([
  [".md", markdownLines],
  [".markdown", markdownLines],
  [".mdx", markdownLines],
  [".rst", restructuredTextLines],
  [".adoc", asciidocLines],
  [".asciidoc", asciidocLines],
]);

export const MARKUP_EXTENSIONS = [...BY_EXTENSION.keys()];

/** A directive, a link target, or a title between two rows of equals signs. */
const RESTRUCTURED_TEXT = /^\.\. (_[^:\n]+:|[\w:-]+::)|^(={3,})[ \t]*\n.+\n\2[ \t]*$/m;

function titleCount(lines: readonly Line[]): number {
  return lines.filter(({ level }) => level > 0).length;
}

/** Where the name does not tell the format, as with Django's and git's `.txt`, the text does. */
export function linesOf(path: string, document: string): Line[] {
  const format = BY_EXTENSION.get(extname(path).toLowerCase());
  if (format) return format(document);
  if (RESTRUCTURED_TEXT.test(document)) return restructuredTextLines(document);
  const asAsciidoc = asciidocLines(document);
  const asMarkdown = markdownLines(document);
  const opensWithHash = /^\s*#{1,6} /.test(document);
  return opensWithHash || titleCount(asAsciidoc) === 0 ? asMarkdown : asAsciidoc;
}
