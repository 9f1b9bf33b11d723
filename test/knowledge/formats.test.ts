import { describe, expect, test } from "bun:test";
import { draftsOf } from "../../src/knowledge/indexing/drafts.ts";
import { isProse } from "../../src/knowledge/indexing/selection.ts";

const RST = "=====\nGuide\n=====\n\nIntro.\n\n.. _set-up:\n\nSet-up\n======\n\nInstall it.\n\nUse\n===\n\nRun it.\n";
const ASCIIDOC = "= Guide\n:toc:\n\nIntro.\n\n[[set-up]]\n== Set-up\n\nInstall it.\n\n== Use\n\nRun it.\n";
const UNDERLINED = "Guide\n=====\n\nIntro.\n\nSet-up\n------\nInstall it.\n\nUse\n---\nRun it.\n";
const MARKDOWN = "# Guide\n\nIntro.\n\n## Set-up\n\nInstall it.\n\n## Use\n\nRun it.\n";

const draft = (name, text) => draftsOf(`/repo/${name}`, Buffer.from(text), "repo");
const sections = (name, text) => draft(name, text).map((each) => [each.heading, each.text]);

describe.each([
  ["a.rst", RST],
  ["a.txt", RST],
  ["a.txt", RST.replace(".. _set-up:\n\n", "")],
  ["a.adoc", ASCIIDOC],
  ["a.TXT", ASCIIDOC],
  ["a.asciidoc", UNDERLINED],
  ["README", UNDERLINED],
  ["README.txt", MARKDOWN],
])("%s", (name, clean) => {
  test.each(
    Object.entries({
      clean,
      CRLF: clean.replaceAll("\n", "\r\n"),
      BOM: `\ufeff${clean}`,
      "trailing spaces": clean.replaceAll("\n", " \t\n"),
      "no final newline": clean.trimEnd(),
      "blank lines around": `\n\n${clean}\n\n`,
    }),
  )("is split at its titles: %s", (_variant, text) => {
    expect(sections(name, text)).toEqual([
      ["Guide", "Intro."],
      ["Guide › Set-up", "Install it."],
      ["Guide › Use", "Run it."],
    ]);
  });
});

test("a section is cited at its title's line", () => {
  expect(draft("a.rst", RST).map(({ metadata }) => metadata.line)).toEqual([2, 9, 14]);
  expect(draft("a.adoc", ASCIIDOC).map(({ metadata }) => metadata.line)).toEqual([1, 7, 11]);
});

test.each([
  ["a.rst", RST, "::\n\n    Example\n    ======="],
  ["a.rst", RST, "Before.\n\n----------\n\nAfter."],
  ["a.rst", RST, "===  ===\nOne  Two\n===  ==="],
  ["a.adoc", ASCIIDOC, "[source]\n----\n== Example\ncode\n----"],
  ["a.txt", UNDERLINED, "------------\n# a comment\n$ git status\n------------"],
])("no title hides in a block of %s: %#", (name, document, block) => {
  const names = draft(name, document.replace("Install it.", `\n${block}`)).map(({ metadata }) => metadata.section);
  expect(names).toEqual(["Guide", "Set-up", "Use"]);
});

test.each([
  ["Warm the teapot before the leaves go in.\r\nThen wait for three minutes or so.\r\n", true],
  ["部署之前先备份数据库。", true],
  ["requests==2.31.0\nflask>=3\n", false],
  ["2026-03-01 12:00:01 the worker has started and is waiting.\n", false],
  ["", false],
])("%j is prose: %p", (text, expected) => expect(isProse(text)).toBe(expected));
