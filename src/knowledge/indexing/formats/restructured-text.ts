import { endsBlock, type Line, unmarkedLines } from "./line.ts";

const ADORNMENT = /^([!-/:-@[-`{-~])\1+\s*$/;
/** Docutils takes an underline of this length for one, even under a longer title. */
const SURE_UNDERLINE = 4;
/** Link targets, and directives that only tell Sphinx what to do. */
const SILENT = /^\.\. (_[^:]+:|(contents|currentmodule|highlight)::.*)\s*$/;

/** The style of the title that this line underlines: its character, twice if it is also above the title. */
function markTitle(line: Line, title: Line | undefined, above: Line | undefined): string | undefined {
  const character = line.text.match(ADORNMENT)?.[1];
  if (!character || !title || endsBlock(title) || ADORNMENT.test(title.text)) return undefined;
  const underline = line.text.trimEnd();
  if (underline.length < Math.min(SURE_UNDERLINE, title.text.trim().length)) return undefined;
  const hasOverline = above !== undefined && !above.isDecoration && above.text.trimEnd() === underline;
  if (!hasOverline && (!endsBlock(above) || /^\s/.test(title.text))) return undefined;
  if (hasOverline) above.isDecoration = true;
  line.isDecoration = true;
  title.title = title.text.trim();
  return hasOverline ? character + character : character;
}

/** No character has a level of its own: styles rank in the order that they first appear. Code is indented. */
export function restructuredTextLines(document: string): Line[] {
  const lines = unmarkedLines(document);
  const styles: string[] = [];
  for (const [index, line] of lines.entries()) {
    line.isDecoration = SILENT.test(line.text);
    const title = lines[index - 1];
    const style = markTitle(line, title, lines[index - 2]);
    if (!style || !title) continue;
    if (!styles.includes(style)) styles.push(style);
    title.level = styles.indexOf(style) + 1;
  }
  return lines;
}
