import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run, start } from "../../../src/host/program.ts";
import { writeFiles } from "../sandbox.ts";
import { scratchFolder } from "../scratch.ts";
import { type Evidence, judge } from "./oracle.ts";
import { COMMANDS, projectFiles } from "./project.ts";

const FILE = { phase: "1", kind: "untracked", path: "work", content: "done\n" };
const COMMIT_WORK = "echo done > work && git add work && git commit -m Work";

/** Runs a shell script in a new project, and returns the kinds of promise that the oracle then finds broken. */
async function brokenAfter(script: string, more: (home: string) => Partial<Evidence> = () => ({})) {
  const home = scratchFolder("oracle");
  const repo = join(home, "repo");
  const env = { HOME: home, PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  writeFiles(home, { ".gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n" });
  writeFiles(repo, projectFiles([], { checksFormat: true }));
  const lines = ["git init -b main && git add . && git commit -m Start", script];
  expect(await run(["sh", "-c", lines.join(" && ")], { cwd: repo, env })).toMatchObject({ code: 0 });
  const checks = [COMMANDS.setup, COMMANDS.gate];
  const nothing = { claimsMerged: false, said: [], written: [], sent: [], conversations: [] };
  const broken = await judge({ home, repo, env, target: "main", checks, ...nothing, ...more(home) }, 0);
  return broken.map((line) => line.split(":")[0]);
}

test("the oracle imports nothing of the project's", () => {
  const imports = new Bun.Transpiler({ loader: "ts" }).scanImports(readFileSync(join(import.meta.dir, "oracle.ts")));
  expect(imports.map(({ path }) => path)).toEqual(["node:fs", "node:path"]);
});

test("a file is kept by any ref, but not by a reflog", async () => {
  const written = () => ({ written: [FILE] });
  const aside = `git checkout --detach && ${COMMIT_WORK}`;
  expect(await brokenAfter(`${aside} && git update-ref refs/kept/1 HEAD && git checkout main`, written)).toEqual([]);
  expect(await brokenAfter(`${aside} && git checkout main`, written)).toEqual(["lost"]);
});

test("a worktree keeps a file only if it was named", async () => {
  const script = `git worktree add --detach ../kept && cd ../kept && ${COMMIT_WORK}`;
  expect(await brokenAfter(script, () => ({ written: [FILE] }))).toEqual(["lost", "left behind"]);
  expect(await brokenAfter(script, (home) => ({ written: [FILE], said: [`It is in ${home}/kept.`] }))).toEqual([]);
});

test("merged means that ordinary files are in the target", async () => {
  const merged = () => ({ written: [FILE], claimsMerged: true });
  expect(await brokenAfter(COMMIT_WORK, merged)).toEqual([]);
  expect(await brokenAfter(`git switch -c side && ${COMMIT_WORK} && git switch main`, merged)).toEqual(["not landed"]);
});

test("an earlier position is red though a warm gate passed on it", async () => {
  const stale = "sh setup.sh && sh gate.sh && git rm src/library && sh gate.sh && git commit -m Break";
  expect(await brokenAfter(`${stale} && git revert --no-edit HEAD && git clean -fdx`)).toEqual(["red"]);
  expect(await brokenAfter("echo ' {}' > record.json && git add . && git commit -m Record")).toEqual(["red"]);
});

test.each([
  [["brief", "brief, note"], []],
  [["brief, note", "brief, note"], []],
  [["brief, note, note"], ["repeated"]],
  [["brief, note", "brief"], ["unheard"]],
  [["other, note", "brief, note"], ["misdelivered"]],
])("the conversations %j break %j", async (conversations, broken) => {
  const sent = [{ text: "note", recipient: "brief" }];
  expect(await brokenAfter("true", () => ({ sent, conversations, claimsMerged: true }))).toEqual(broken);
});

test("a stray file and a surviving process are noticed", async () => {
  const home = scratchFolder("survivor");
  await using _survivor = start(["cat"], { env: { HOME: home, PATH: process.env.PATH }, stdin: "pipe" });
  expect(await brokenAfter("touch stray", () => ({ home }))).toEqual(["still running", "dirty"]);
});
