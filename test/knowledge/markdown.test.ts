import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { draftsOf } from "../../src/knowledge/indexing/drafts.ts";
import { clip, excerpt } from "../../src/knowledge/text/excerpt.ts";

const CLEAN = "# Café\n\nIntro.\n\n## Set-up\n\nInstall it.\n\n### Linux\n\nUse apt.\n\n## Use\n\nRun it.\n";

const draft = (markdown, path = "/repo/guide.md") => draftsOf(path, Buffer.from(markdown), "repo");
const content = (markdown) => draft(markdown).map(({ key, heading, text }) => ({ key, heading, text }));
const names = (markdown) => draft(markdown).map(({ metadata }) => metadata.section);

test("splits at the top two levels, and keeps each section's place", () => {
  expect(draft(CLEAN).map(({ heading, text, metadata }) => [heading, metadata.line, text])).toEqual([
    ["Café", 1, "Intro."],
    ["Café › Set-up", 5, "Install it.\n\n### Linux\n\nUse apt."],
    ["Café › Use", 13, "Run it."],
  ]);
});

describe("a file as people save it gives the same sections", () => {
  test.each(
    Object.entries({
      CRLF: CLEAN.replaceAll("\n", "\r\n"),
      CR: CLEAN.replaceAll("\n", "\r"),
      BOM: `\ufeff${CLEAN}`,
      "decomposed accents": CLEAN.normalize("NFD"),
      "trailing spaces": CLEAN.replaceAll("\n", " \t\n"),
      "no final newline": CLEAN.trimEnd(),
      "blank lines around": `\n\n${CLEAN}\n\n`,
      "YAML front matter": `\ufeff---\r\ntags: [a]\r\n# a comment\r\n---\r\n${CLEAN}`,
      "front matter that is not valid YAML": `---\ntitle: Fix: it: now\n---\n${CLEAN}`,
      "empty front matter": `---\n---\n${CLEAN}`,
      "TOML front matter": `+++\ndraft = true\n+++\n${CLEAN}`,
      "underlined headings": CLEAN.replace("# Café", "Café\n====").replace("## Use", "Use\n---"),
      "closed and indented headings": CLEAN.replace("## Use", "  ##\tUse ##"),
      "a no-break space after the hashes": CLEAN.replace("## Use", "##\u00a0Use"),
    }),
  )("%s", (_name, variant) => expect(content(variant)).toEqual(content(CLEAN)));
});

test.each([
  "```sh\n## comment\n```",
  "~~~\n## comment\n```\n## still code\n~~~",
  "````md\n```\n## example\n```\n````",
  "1. ```sh\n   ## comment\n   ```",
  "<!--\n## withdrawn\n-->",
  "    ## indented code",
  "```inline``` code",
  "- item\n---",
  "#hashtag",
])("no heading hides in %j", (block) => {
  expect(names(`## One\n\n${block}\n\n## Two\n\nText.`)).toEqual(["One", "Two"]);
});

test("text without headings is named after its file, or its front matter's title", () => {
  expect(draft("Just a note.")).toMatchObject([
    { heading: "guide", text: "Just a note.", metadata: { section: "guide" } },
  ]);
  expect(draft("---\ntitle: Teapots\n---\n\nA note.")).toMatchObject([{ heading: "Teapots", metadata: { line: 5 } }]);
  expect(draft("---\nProse between rules.\n\n---\nMore.")[0].text).toContain("Prose between rules.");
  expect(draft("# Only\n## headings")).toMatchObject([{ text: "Only\nheadings" }]);
  expect(draft(" \n")).toEqual([]);
});

test("a journal takes its date from its name, else its front matter, and needs a real one", () => {
  expect(draft("A.", "/r/_memory/2026-03-01-daily.md")[0].metadata).toMatchObject({
    date: "2026-03-01",
    generator: "cmm/daily",
  });
  for (const matter of ["---\ndate: 2026-03-02\n---", "+++\ndate = 2026-03-02T10:00:00Z\n+++"]) {
    expect(draft(`${matter}\nA.`, "/r/_journal/notes.md")[0].metadata.date).toBe("2026-03-02");
  }
  expect(() => draft("A.", "/r/_journal/2026-02-30.md")).toThrow("needs a date");
});

test("another encoding is refused by name", () => {
  for (const encoding of ["utf16le", "latin1"]) {
    expect(() => draftsOf("/r/a.md", Buffer.from(CLEAN, encoding), "r")).toThrow("Save it as UTF-8");
  }
});

test("a long section is split without losing or breaking a character", () => {
  const run = fc.tuple(
    fc.constantFrom("word ", "字", "🙂", "line\n", "para\n\n", "\n### Sub\n"),
    fc.integer({ min: 1, max: 2000 }),
  );
  const property = fc.property(fc.array(run, { minLength: 1, maxLength: 6 }), (runs) => {
    let serial = 0;
    const body = runs
      .map(([unit, count]) => Array.from({ length: count }, () => `${serial++}${unit}`).join(""))
      .join("");
    const texts = draft(`## Long\n${body}`).map(({ text }) => text);
    expect(texts.every((text) => text.length <= 3000 && text.isWellFormed())).toBe(true);
    expect(texts.join("").replace(/\s/g, "")).toBe(body.replace(/\s/g, ""));
  });
  fc.assert(property, { seed: 7, numRuns: 60 });
});

test("clipping keeps to its bytes and to whole characters", () => {
  const property = fc.property(fc.string({ unit: "grapheme" }), fc.integer({ min: 4, max: 30 }), (text, bytes) => {
    const clipped = clip(text, bytes);
    expect(Buffer.byteLength(clipped)).toBeLessThanOrEqual(bytes);
    expect(clipped.isWellFormed() && text.startsWith(clipped.replace(/…$/, ""))).toBe(true);
  });
  fc.assert(property, { seed: 7 });
  expect(clip("ab👨‍👩‍👧", 16)).toBe("ab…");
});

test("an excerpt moves to the matching sentence only if the opening leaves it out", () => {
  const text = `Kettles boil. Teapots pour. ${"Filler here. ".repeat(10)}Samovars steam.`;
  expect(excerpt(text, ["teapots"], 40)).toStartWith("Kettles boil. Teapots pour.");
  expect(excerpt(text, ["samovars"], 40)).toBe("…Samovars steam.");
});
