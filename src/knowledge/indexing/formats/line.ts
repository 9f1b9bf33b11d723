/** One line of a document, in any format. */
export interface Line {
  text: string;
  number: number;
  offset: number;
  /** A heading's level, or 0. */
  level: number;
  title: string;
  /** Markup that says nothing, such as the `===` that makes the line before it a heading. */
  isDecoration: boolean;
  /** Inside a block of code or a comment, where nothing is markup. */
  isLiteral: boolean;
}

/** Each line with its place, for a format to mark up: a renderer would give the text back without it. */
export function unmarkedLines(document: string): Line[] {
  return Array.from(document.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g), ({ 1: text = "", index: offset }, index) => ({
    text,
    number: index + 1,
    offset,
    level: 0,
    title: "",
    isDecoration: false,
    isLiteral: false,
  }));
}

/** Whether what follows this line begins a block of its own. */
export function endsBlock(line: Line | undefined): boolean {
  return !line?.text.trim() || line.level > 0 || line.isDecoration;
}
