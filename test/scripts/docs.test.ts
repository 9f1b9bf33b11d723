import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Check } from "typebox/schema";
import { ROOT } from "../../scripts/compile.ts";
import { generatedFiles } from "../../scripts/reference/pages.ts";

const files = generatedFiles();
const read = (path) => readFileSync(join(ROOT, path), "utf8");

test.each(Object.keys(files))("%s is current; `bun run docs` writes it", (path) => {
  expect(read(path)).toBe(files[path]);
});

test.each(["docs/cli.md", "docs/tools.md"])("each anchor that %s links to is one heading", (path) => {
  const headingsOf = (page) =>
    [...files[page].matchAll(/^#+ (.*)$/gm)].map(([, heading]) => heading.toLowerCase().replaceAll(" ", "-"));
  const links = [...files[path].matchAll(/\]\(([\w.]*)#([^)]+)\)/g)];
  expect(links.length).toBeGreaterThan(40);
  for (const [, page, anchor] of links) {
    expect(headingsOf(page ? `docs/${page}` : path).filter((each) => each === anchor)).toEqual([anchor]);
  }
});

test("the published schema takes this project's own config, and refuses a mistyped key", () => {
  const schema = JSON.parse(files["docs/config.schema.json"]);
  expect(Check(schema, JSON.parse(read(".cosaw/config.json")))).toBe(true);
  expect(Check(schema, { gates: ["true"] })).toBe(false);
});
