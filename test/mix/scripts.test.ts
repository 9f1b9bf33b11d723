import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BUILTINS } from "../../src/mix/builtins/index.ts";
import { RESERVED } from "../../src/mix/builtins/reserved.ts";
import { runMix } from "./run.ts";

/**
 * Each `## title` in scripts/*.mix begins a script that runs by itself, and its comments say what it
 * must do: `--> text` is the next line of stdout, and `--! text` is part of the error that ends it.
 * Under `## errors…`, every line is a script of its own.
 */
const FOLDER = join(import.meta.dir, "scripts");
const files = readdirSync(FOLDER).map((name) => ({ name, text: readFileSync(join(FOLDER, name), "utf8") }));

function check(script: string) {
  const lines = [...script.matchAll(/-->(?: (.*))?$/gm)].map(([, line = ""]) => `${line}\n`);
  const error = script.match(/--! (.*)$/m)?.[1];
  expect(lines.length > 0 || error).toBeTruthy();
  const { stdout, stderr, exitCode } = runMix(script);
  // The report quotes the script's line, which would match its own expectation.
  const report = stderr.replace(/^ {2}\|.*\n/gm, "");
  if (error) expect(report).toContain(error);
  else expect(stderr).toBe("");
  expect(stdout).toBe(lines.join(""));
  expect(exitCode).toBe(error ? 1 : 0);
}

describe.each(files)("$name", ({ text }) => {
  for (const section of text.split(/^## /m).slice(1)) {
    const [title, ...lines] = section.trimEnd().split("\n");
    if (title.startsWith("errors")) for (const line of lines) test(line, () => check(line));
    else test(title, () => check(lines.join("\n")));
  }
});

test("the tests call every builtin, and the manual lists each", () => {
  const others = ["streams", "ending", "modules"].map((name) =>
    readFileSync(join(FOLDER, `../${name}.test.ts`), "utf8"),
  );
  const scripts = [...files.map(({ text }) => text), ...others].join("\n");
  const manual = readFileSync(join(import.meta.dir, "../../docs/mix.md"), "utf8");
  const names = [...BUILTINS.keys()];
  expect(names.filter((name) => !new RegExp(`\\b${name}\\(`).test(scripts))).toEqual([]);
  expect(names.filter((name) => !new RegExp(`\`${name}[(\`]`).test(manual))).toEqual([]);
});

test("the manual names the core builtins", () => {
  const manual = readFileSync(join(import.meta.dir, "../../docs/mix.md"), "utf8");
  const listed = manual.match(/^### Names$.*?```\n(.*?)\n```/ms)?.[1];
  expect(listed?.split(/\s+/)).toEqual([...RESERVED]);
});
