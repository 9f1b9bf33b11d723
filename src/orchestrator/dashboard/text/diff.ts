export interface DiffLine {
  kind: "hunk" | "added" | "removed" | "same";
  /** With its leading +, - or space. */
  text: string;
  /** In the new file or, for a removed line, the old one. */
  number?: number;
}

export interface DiffFile {
  name: string;
  /** Such as "new", "deleted", "renamed" or "binary". */
  note?: string;
  lines: DiffLine[];
}

const NOTES = { "new file": "new", "deleted file": "deleted", rename: "renamed", Binary: "binary" };

function nameIn(header: string[]): string {
  const renamed = header.flatMap((line) => line.match(/^rename (?:from|to) (.*)/)?.[1] ?? []);
  if (renamed.length > 0) return renamed.map(unquoted).join(" → ");
  // The line holds the same path twice, and a path may hold spaces.
  const paths = header[0] ?? "";
  const second = paths.slice(Math.ceil(paths.length / 2));
  return unquoted(second).replace(/^\w\//, "");
}

/** Git quotes a path that is not plain ASCII, and writes its bytes in octal. */
function unquoted(path: string): string {
  if (!path.startsWith('"')) return path;
  const bytes = path
    .slice(1, -1)
    .replace(/\\(?:([0-7]{3})|(["\\]))/g, (_, octal?: string, literal?: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (literal ?? ""),
    );
  return Buffer.from(bytes, "latin1").toString();
}

function numbered(body: string[]): DiffLine[] {
  let [before, after] = [0, 0];
  return body.map((text): DiffLine => {
    const hunk = text.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk || text.startsWith("\\")) return { kind: "hunk", text };
    if (text.startsWith("+")) return { kind: "added", text, number: after++ };
    if (text.startsWith("-")) return { kind: "removed", text, number: before++ };
    before++;
    return { kind: "same", text, number: after++ };
  });
}

/** Splits the output of `git diff` into files and numbered lines. */
export function parseDiff(diff: string): DiffFile[] {
  const [, ...sections] = `\n${diff.trimEnd()}`.split("\ndiff --git ");
  return sections.map((section) => {
    const lines = section.split(/\r?\n/);
    const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
    const header = lines.splice(0, firstHunk < 0 ? lines.length : firstHunk);
    const note = Object.entries(NOTES).findLast(([start]) => header.some((line) => line.startsWith(start)));
    return { name: nameIn(header), note: note?.[1], lines: numbered(lines) };
  });
}
