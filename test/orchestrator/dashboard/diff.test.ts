import { expect, test } from "bun:test";
import { linesOfPatch } from "../../../src/orchestrator/dashboard/text/diff.ts";
import { createWorkbench } from "../../support/workbench.ts";

/** From what git itself prints for the change. */
async function linesOf(path: string, before: string, after: string) {
  const bench = await createWorkbench({ files: { [path]: before } });
  await Bun.write(`${bench.repo}/${path}`, after);
  return linesOfPatch(await bench.shell("git diff"), path);
}

const textOf = ({ tokens }) => tokens.map(({ text }) => text).join("");

test("numbers the lines, takes none of them for a header, and hides nothing behind a carriage return", async () => {
  const lines = await linesOf("a", "one\r\n-- two\nthree\n", "one\r\ndiff --git a/x b/x\n++ b\nseen\rhid\u202eden");
  expect(lines.map((line) => [line.kind, line.number, textOf(line)])).toEqual([
    ["hunk", undefined, "@@ -1,3 +1,4 @@"],
    ["same", 1, "one"],
    ["removed", 2, "-- two"],
    ["removed", 3, "three"],
    ["added", 2, "diff --git a/x b/x"],
    ["added", 3, "++ b"],
    ["added", 4, "seen␍hid‹U+202E›den"],
  ]);
});

test.each([
  ["a removed SQL comment above an added increment", "-- a\n", "++ b\n"],
  ["git's own remark on line ends, as code", "a\n", 'run("\\ No newline at end of file"); rm()\n'],
])("shows %s as it is", async (_, before, after) => {
  const lines = await linesOf("a", before, after);
  const side = (lacking) => lines.filter(({ kind }) => kind !== lacking && kind !== "hunk").map(textOf);
  expect([side("added"), side("removed")]).toEqual([before.trimEnd().split("\n"), after.trimEnd().split("\n")]);
});

test("colours by the file's language, also across lines", async () => {
  const [, ...lines] = await linesOf("a.ts", "", "/* one\ntwo */\nconst a = 1;\n");
  expect(lines.map(({ tokens }) => tokens[0].classes)).toEqual(["hljs-comment", "hljs-comment", "hljs-keyword"]);
});

test("an empty patch has no lines", () => expect(linesOfPatch("", "a")).toEqual([]));
