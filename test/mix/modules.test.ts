import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratchFolder } from "../support/scratch.ts";
import { runMix } from "./run.ts";

function folderWith(files: Record<string, string>) {
  const folder = scratchFolder("mix");
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

function runWith(files: Record<string, string>, script: string) {
  return runMix(script, { cwd: folderWith(files) });
}

describe("require", () => {
  test("gives what is public, runs once, and leaves the script's names alone", () => {
    const lib = 'print "loading"; $n = 1; $_secret = 2; fn _add($x) = $x + $_secret; fn sum($x) = _add($x) + $n';
    const script = '$n = 50; $m = require("lib.mix"); $m.n = 9; print keys($m), $m.sum(4), require("./lib.mix").n, $n';
    expect(runWith({ "lib.mix": lib }, script).stdout).toBe("loading\n[sum, n] 7 1 50\n");
  });

  test("a return replaces the exports", () => {
    expect(runWith({ f: "$a = 1; return fn($x) = $x + $a" }, '$f = require("f"); print $f(2)').stdout).toBe("3\n");
  });

  test("a change to a module's variable lasts for one call", () => {
    const lib = "$seen = []; fn note() push($seen, 1); return $seen end";
    expect(runWith({ lib }, '$m = require("lib"); print $m.note(), $m.note()').stdout).toBe("[1] [1]\n");
  });

  test("its top level sees nothing of the script, not even $0, but its functions do", () => {
    const lib = "print $0, args(); try print $own catch $m print hidden end; fn who() = [$0, $own]";
    const { stdout } = runWith({ lib }, '$own = 1; print require("lib").who()');
    expect(stdout).toBe("nil [first, 2]\nhidden\n[test.mix, 1]\n");
  });

  test("looks beside the real file that asks, before the working folder", () => {
    const script = 'print require("lib/a")';
    const files = { "real/main": script, "real/lib/a": 'return require("b")', "real/lib/b": "return 1", b: "return 2" };
    const cwd = folderWith(files);
    symlinkSync("real/main", join(cwd, "test.mix"));
    expect(runMix(script, { cwd }).stdout).toBe("1\n");
  });

  test("a failure can be caught, and is not remembered", () => {
    const script = `try require("f") catch $m print "bad" end; write_file("f", "return 1"); print require("f")`;
    expect(runWith({ f: "$x =" }, script).stdout).toBe("bad\n1\n");
  });

  test("a misspelt function is answered with those that there are", () => {
    const { stderr } = runWith({ lib: "$n = 1; fn boom() = 1; fn bang() = 2" }, 'require("lib").bom()');
    expect(stderr).toContain("are: boom, bang.");
    expect(stderr).not.toContain("install");
  });

  test("a cycle is shown", () => {
    const { stderr } = runWith({ a: 'require("b")', b: 'require("a")' }, 'require("a")');
    expect(stderr).toMatch(/circular dependency: \S+\/a -> \S+\/b -> \S+\/a/);
  });

  test("an error names the module's file and line", () => {
    const cwd = folderWith({ lib: "\nfn f() = 1 / 0" });
    const { stderr, failure } = runMix('require("lib").f()', { cwd });
    expect(stderr).toContain(`Runtime error at ${cwd}/lib:2: division by zero\n  | fn f() = 1 / 0`);
    expect(failure).toMatchObject({ file: join(cwd, "lib"), line: 2 });
  });
});

test("include runs a file once in the script's scope, and source each time", () => {
  const script = '$n = 0; include "f.mix"; include ./f.mix; source f.mix; source "f.mix"; print $n, double($n)';
  expect(runWith({ "f.mix": "$n = $n + 1; fn double($x) = $x * 2" }, script).stdout).toBe("3 6\n");
});

describe("what this engine lacks", () => {
  test.each([
    ["in a module's module", { a: 'require("b")', b: 'fn unused() = ssh_run("h", "c")' }, "SSH is not supported"],
    ["in an included file", { a: 'include "b"', b: 'http_get("u")' }, "HTTP is not supported"],
    ["as syntax", { a: "on ping print 1 end" }, "an 'on' handler is not supported"],
    ["though another module has the name", { a: 'require("b"); jq(1)', b: "fn jq($x) = 1" }, "jq is not supported"],
  ])("%s stops a script before it starts", (_, files, reason) => {
    const cwd = folderWith(files);
    const { stderr, exitCode } = runMix('write_file("begun", ""); try require("a") catch $m end', { cwd });
    expect(stderr).toContain(reason);
    expect(stderr).toContain("Nothing was run.");
    expect([exitCode, existsSync(join(cwd, "begun"))]).toEqual([1, false]);
  });

  test("in a file with a computed name stops the script there, past any catch", () => {
    const script = 'print 1; try require("li" .. "b") catch $m print "caught" end';
    const { stdout, stderr } = runWith({ lib: 'print 2; http_get("u")' }, script);
    expect(stdout).toBe("1\n");
    expect(stderr).toContain("HTTP is not supported");
  });

  test("may still be the name of a loaded function", () => {
    const files = { lib: 'include "both"; fn publish() = help()', both: "fn help() = 1" };
    expect(runWith(files, '$m = require("lib"); include "both"; print $m.publish(), help()').stdout).toBe("1 1\n");
  });
});
