import { expect, test } from "bun:test";
import { runMix } from "./run.ts";

test("a runtime error gives its line, column and cause, after the output so far", () => {
  expect(runMix('$price = "ten"; print 1\nprint $price * 2')).toEqual({
    stdout: "1\n",
    stderr: [
      "Runtime error at line 2: cannot use 'ten' as number",
      "  | print $price * 2",
      "  |              ^",
      "  RUNTIME_ERROR at line 2:14\n",
    ].join("\n"),
    exitCode: 1,
    failure: { code: "RUNTIME_ERROR", message: "cannot use 'ten' as number", line: 2, column: 14 },
  });
});

test("die prints its bare message", () => {
  expect(runMix("\n  die 'gave up'")).toMatchObject({
    stderr: "gave up\n",
    exitCode: 1,
    failure: { code: "USER_DIE", line: 2, column: 3 },
  });
});

test("an error that crossed calls has a traceback, which a runaway recursion does not flood", () => {
  const { stderr } = runMix("fn f($n)\n  return 1 / $n\nend\nmap([0], fn($x) = f($x))");
  expect(stderr.split("\n").slice(0, 5)).toEqual([
    "Traceback (most recent call last):",
    "  line 4:1, in <script>",
    "  line 4:19, in <lambda>",
    "  line 2:12, in f",
    "Runtime error at line 2: division by zero",
  ]);
  expect(runMix("fn f() = f()\nf()").stderr).toContain("  … 119 more calls\n");
});

test("an error inside a string points into the string", () => {
  expect(runMix(`print <<E\nok\n  $\{gone}\nE`).failure).toMatchObject({ line: 3, column: 5 });
});

test("a long line is shown only around the fault", () => {
  const { stderr } = runMix(`print ${"1 + ".repeat(1000)}) ${"x".repeat(1000)}`);
  expect(stderr).toStartWith("Parse error at line 1:4007:");
  expect(stderr.length).toBeLessThan(300);
});

test("eprint and eprintf write to stderr, and exit sets the code", () => {
  expect(runMix('eprint 1, 2; eprintf("%d", 3); exit(7)')).toEqual({
    stdout: "",
    stderr: "1 2\n3",
    exitCode: 7,
  });
});

test("next and done still close loops, with a warning", () => {
  const { stdout, stderr } = runMix("for $i = 1 to 2\n print $i\nnext\nwhile false\ndone");
  expect(stdout).toBe("1\n2\n");
  expect(stderr).toMatch(/^Warning at line 3: 'next' .*\nWarning at line 5: 'done' .*\n$/);
});

test.each(["\r\n", "\r"])("a byte order mark and lines that end in %j change nothing", (ending) => {
  const script = '#!/usr/bin/env mix\nprint 1 + \\\n 1\nprint <<E\na\nb\nE\nprint "c\nd"\n';
  expect(runMix(`\uFEFF${script.replaceAll("\n", ending)}`).stdout).toBe("2\na\nb\nc\nd\n");
});
