import { describe, expect, test } from "bun:test";
import { mkdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { scratchFolder } from "../support/scratch.ts";
import { runMix } from "./run.ts";

const latin1 = (text: string) => Buffer.from(text, "latin1");
const under = (folder: string, path: string) => Buffer.concat([Buffer.from(`${folder}/`), latin1(path)]);

function oldArchive() {
  const cwd = scratchFolder("mix");
  mkdirSync(under(cwd, "tree/old/café"), { recursive: true });
  writeFileSync(under(cwd, "tree/old/café/menú.txt"), "soup");
  writeFileSync(under(cwd, "tree/old/café/plain"), "");
  writeFileSync(`${cwd}/tree/old/\uFFFD.md`, "");
  symlinkSync(latin1("old/café/menú.txt"), under(cwd, "tree/link"));
  return cwd;
}

// The file systems of macOS refuse such names.
describe.skipIf(process.platform === "darwin")("a name that is not UTF-8", () => {
  test("is copied as it is, also as a link's target", () => {
    const cwd = oldArchive();
    expect(runMix('copy_tree("tree", "copy")', { cwd }).stderr).toBe("");
    expect(readFileSync(under(cwd, "copy/old/café/menú.txt"), "utf8")).toBe("soup");
    expect(readlinkSync(under(cwd, "copy/link"), "buffer")).toEqual(latin1("old/café/menú.txt"));
  });

  test.each(['ls("tree/old")', 'walk("tree")', 'glob("tree/**/*.txt")', 'glob("tree/old/*/plain")'])(
    "makes %s name its folder",
    (script) => {
      const { failure } = runMix(script, { cwd: oldArchive() });
      expect(failure?.message).toContain("the folder 'tree/old' holds a name that is not UTF-8");
    },
  );

  test.each(['read_link("tree/link")', 'write_atomic("tree/link", "x")'])("is refused by %s", (script) => {
    expect(runMix(script, { cwd: oldArchive() }).failure?.message).toMatch(/'tree\/link': .* UTF-8/);
  });

  test("has no realpath, and troubles no listing that leaves it out", () => {
    const script = 'print realpath("tree/link"), glob("tree/old/*.md"), walk("tree", {max_depth: 0})';
    expect(runMix(script, { cwd: oldArchive() }).stdout).toBe("nil [tree/old/\uFFFD.md] [tree/link]\n");
  });
});
