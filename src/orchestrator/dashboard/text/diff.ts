import { extname } from "node:path";
import { parse } from "diff2html";
import { common, createLowlight } from "lowlight";

/** A stretch of a line in one colour. */
export interface Token {
  text: string;
  classes?: string;
}

export interface DiffLine {
  kind: "hunk" | "added" | "removed" | "same";
  tokens: Token[];
  /** In the new file or, for a removed line, the old one. */
  number?: number;
}

type Tree = ReturnType<typeof lowlight.highlight>;
type Hunk = ReturnType<typeof parse>[number]["blocks"][number];

const lowlight = createLowlight(common);
/** Colouring holds up every other request while it runs. */
const LONGEST_COLOURED = 100_000;
/** With these, a browser would show a line in another order than a compiler reads it. */
const REORDERS_TEXT = /[\u202a-\u202e\u2066-\u2069]/g;
const KINDS = { insert: "added", delete: "removed", context: "same" } as const;

function tokensIn(node: Tree | Tree["children"][number], classes?: string): Token[] {
  if (node.type === "text") return [{ text: node.value, classes }];
  const own = node.type === "element" ? [node.properties.className].flat()[0] : undefined;
  return "children" in node ? node.children.flatMap((child) => tokensIn(child, own ? String(own) : classes)) : [];
}

/** All together, since a comment or a string may span lines. */
function coloured(lines: readonly string[], language: string | undefined): Token[][] {
  if (!language) return lines.map((text) => [{ text }]);
  const rows: Token[][] = [[]];
  for (const { text, classes } of tokensIn(lowlight.highlight(language, lines.join("\n")))) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) rows.push([]);
      if (part) rows.at(-1)?.push({ text: part, classes });
    }
  }
  return rows;
}

function linesOfHunk({ header, lines }: Hunk, language: string | undefined): DiffLine[] {
  const side = (lacking: string) =>
    coloured(
      lines.filter(({ type }) => type !== lacking).map(({ content }) => content.slice(1)),
      language,
    ).values();
  const [before, after] = [side("insert"), side("delete")];
  const body = lines.map(({ type, oldNumber, newNumber }): DiffLine => {
    const old = type === "insert" ? undefined : before.next().value;
    return {
      kind: KINDS[type],
      number: newNumber ?? oldNumber,
      tokens: (type === "delete" ? old : after.next().value) ?? [],
    };
  });
  return [{ kind: "hunk", tokens: [{ text: header }] }, ...body];
}

/** One file's patch, as numbered and coloured lines. */
export function linesOfPatch(patch: string, path: string): DiffLine[] {
  const name = extname(path).slice(1) || (path.split("/").at(-1) ?? "");
  const language = patch.length <= LONGEST_COLOURED && lowlight.registered(name) ? name : undefined;
  // The parser would take a lone carriage return for a line's end, and drop what follows it.
  const plain = patch.replaceAll("\r\n", "\n").replaceAll("\r", "␍");
  const files = parse(plain.replace(REORDERS_TEXT, (mark) => `‹U+${mark.charCodeAt(0).toString(16).toUpperCase()}›`));
  return files.flatMap(({ blocks }) => blocks.flatMap((hunk) => linesOfHunk(hunk, language)));
}
