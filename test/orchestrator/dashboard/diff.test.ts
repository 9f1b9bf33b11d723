import { expect, test } from "bun:test";
import { run } from "../../../src/host/program.ts";
import { parseDiff } from "../../../src/orchestrator/dashboard/text/diff.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** What git itself prints for a change from one set of files to another. */
async function diffOf(before: Record<string, string>, after: Record<string, string>, ...flags: string[]) {
  const cwd = scratchFolder("diff");
  const git = async (...args: string[]) =>
    (await run(["git", ...args], { cwd, env: { PATH: process.env.PATH, HOME: cwd } })).stdout;
  await git("init");
  writeFiles(cwd, before);
  await git("add", "-A");
  const tree = (await git("write-tree")).trim();
  await git("rm", "-rf", ".");
  writeFiles(cwd, after);
  await git("add", "-A");
  return parseDiff(await git("diff", "--cached", ...flags, tree));
}

test("numbers the lines, and takes none of them for a header", async () => {
  const [file, ...others] = await diffOf({ a: "one\r\n-- two\nthree\n" }, { a: "one\r\ndiff --git a/x b/x\nthree" });
  expect(others).toEqual([]);
  expect(file.lines.map(({ kind, number, text }) => [kind, number, text])).toEqual([
    ["hunk", undefined, "@@ -1,3 +1,3 @@"],
    ["same", 1, " one"],
    ["removed", 2, "--- two"],
    ["removed", 3, "-three"],
    ["added", 2, "+diff --git a/x b/x"],
    ["added", 3, "+three"],
    ["hunk", undefined, "\\ No newline at end of file"],
  ]);
});

test.each([[[]], [["--no-prefix"]]])("names files as people do, with the flags %j", async (flags) => {
  const files = await diffOf(
    { gone: "x\n", "old name": "kept\n" },
    { "src/my b/file.ts": "y\n", 'größe "1".txt': "z\n", née: "kept\n", "logo.png": "\0" },
    ...flags,
  );
  expect(files.map(({ name, note }) => [name, note])).toEqual([
    ["gone", "deleted"],
    ['größe "1".txt', "new"],
    ["logo.png", "binary"],
    ["old name → née", "renamed"],
    ["src/my b/file.ts", "new"],
  ]);
});

test("an empty diff has no files", () => expect(parseDiff("")).toEqual([]));
