import { describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { isolationCautions, warnOfUnseenFiles } from "../../src/engine/commands/workflow/cautions.ts";
import { DEFAULT_CONFIG, overlay } from "../../src/engine/model/config.ts";
import { packageFoldersOf } from "../../src/engine/store/config/python-environment.ts";
import { run } from "../../src/host/program.ts";
import { plainRepo } from "../support/plain-repo.ts";
import { writeFiles } from "../support/sandbox.ts";

async function cautionsIn({ repo, git }, config, env = {}) {
  const given = { ...repo, env: { ...repo.env, ...env } };
  const found = await isolationCautions(given, overlay(DEFAULT_CONFIG, config), await git.run(["rev-parse", "HEAD"]));
  return found.map(({ detail }) => detail);
}

const saying = (...texts) => texts.map((text) => expect.stringContaining(text));
const gate = ["true"];

describe.concurrent("ways back into the checkout", () => {
  test("a command that names its code is one, and one that copies a data file is not", async () => {
    const box = await plainRepo({ ".env": "A=1", "check.sh": "" });
    expect(await cautionsIn(box, { gate, setup: ["cp", `${box.root}/.env`, `${box.root}-other`] })).toEqual([]);
    expect(await cautionsIn(box, { gate: ["sh", "-c", `cd ${box.root} && make`] })).toEqual(saying("gate names"));
    expect(await cautionsIn(box, { gate, setup: ["sh", `${box.root}/check.sh`] })).toEqual(saying("setup names"));
  });

  test("so is a committed manifest or link with its absolute path", async () => {
    const box = await plainRepo({ "go.mod": "replace a => ./a\n" });
    await box.commit({ "notes.md": box.root, "package.json": `"file:${box.root}-other"` });
    expect(await cautionsIn(box, { gate })).toEqual([]);
    symlinkSync(join(box.root, "lib"), join(box.root, "vendor"));
    await box.commit({ "tools/go.mod": `replace a => ${box.root}/a\n` });
    expect(await cautionsIn(box, { gate })).toEqual(saying("tools/go.mod names", "vendor names"));
  });

  test("so are a Go workspace, an npm link, and worktrees inside it", async () => {
    const box = await plainRepo();
    writeFiles(box.home, { "go.work": "go 1.22\n\nuse (\n\t./repo\n)\n" });
    expect(await cautionsIn(box, { gate })).toEqual(saying(`${box.home}/go.work uses`));
    const off = { GOWORK: "off" };
    expect(await cautionsIn(box, { gate }, off)).toEqual([]);

    mkdirSync(join(box.home, "node/lib/node_modules/@acme"), { recursive: true });
    symlinkSync(box.root, join(box.home, "node/lib/node_modules/@acme/app"));
    const PATH = `${box.home}/node/bin:${box.env.PATH}`;
    expect(await cautionsIn(box, { gate }, { ...off, PATH })).toEqual(saying("@acme/app is a link"));
    const COSAW_WORKTREES = join(box.root, "trees");
    expect(await cautionsIn(box, { gate }, { ...off, COSAW_WORKTREES })).toEqual(saying("inside your checkout"));
  });

  test("so is an editable install in the gate's Python, unless worktrees have their own", async () => {
    const box = await plainRepo({ "pyproject.toml": "" });
    const venv = join(box.home, "venv");
    expect(await run(["python3", "-m", "venv", "--without-pip", venv])).toMatchObject({ code: 0 });
    const named = { gate: [`${venv}/bin/python`, "-m", "pytest"] };
    expect(await cautionsIn(box, named)).toEqual([]);
    writeFiles(packageFoldersOf(venv)[0], { "__editable__.app.pth": `${box.root}/src\n` });
    expect(await cautionsIn(box, named)).toEqual(saying("has an editable install"));

    const active = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${box.env.PATH}` };
    const plain = ["python3", "-m", "pytest"];
    expect(await cautionsIn(box, { gate: plain }, active)).toEqual(saying(`Your python3 is ${venv}/bin/python3`));
    expect(await cautionsIn(box, { gate: plain, setup: ["python3", "-m", "venv", ".venv"] }, active)).toEqual([]);
    expect(await cautionsIn(box, { gate: plain, setup: ["pip", "install", "-e", "."] })).toEqual(saying("all share"));
  });

  test("so is a venv that is copied into each worktree", async () => {
    const box = await plainRepo({ ".gitignore": ".venv/\n", ".worktreeinclude": ".venv/\n" });
    writeFiles(box.root, { ".venv/pyvenv.cfg": "" });
    expect(await cautionsIn(box, { gate })).toEqual(saying("copies the venv .venv"));
  });

  test("a program that only the checkout has is named, unless it is committed or setup may install it", async () => {
    const box = await plainRepo({ ".gitignore": "tools/\n", "bin/check": "#!/bin/sh\n" });
    writeFiles(box.root, { "tools/lint": "#!/bin/sh\n" });
    const env = { PATH: `${box.root}/tools:${box.root}/bin:${box.env.PATH}` };
    expect(await cautionsIn(box, { gate: [["check"], ["lint"]] }, env)).toEqual(saying("they will have no lint"));
    expect(await cautionsIn(box, { gate: ["lint"], setup: ["true"] }, env)).toEqual([]);
    expect(await cautionsIn(box, { gate, setup: ["lint"] }, env)).toEqual(saying("they will have no lint"));
  });
});

test("files that a goal names and agents will not see are told, and no others", async () => {
  const ignoring = { ".gitignore": ".env\nprivate/\n", ".worktreeinclude": ".env\n" };
  const box = await plainRepo({ ...ignoring, "README.md": "", "docs/api.md": "" });
  const untracked = { "SPEC.md": "", "plans/one.txt": "", "my notes.txt": "", "private/idea.md": "", ".env": "" };
  writeFiles(box.root, { ...untracked, "docs/api.md": "edited" });
  const told = async (text) => {
    const warnings = [];
    await warnOfUnseenFiles({ env: {}, warn: (warning) => warnings.push(warning) }, box.repo, box.base, text);
    return warnings;
  };
  expect(await told("Implement SPEC.md.")).toEqual(saying("will not see SPEC.md (not committed)"));
  expect(await told(`Read @${box.root}/SPEC.md`)).toEqual(saying("will not see SPEC.md"));
  expect(await told("Do ./plans/ and my notes.txt")).toEqual(saying("my notes.txt, plans/one.txt"));
  expect(await told("Follow `api.md`")).toEqual(saying("the committed version of docs/api.md"));
  expect(await told("See private/idea.md")).toEqual(saying("private/idea.md (ignored by git)"));
  writeFiles(box.root, { ".cosaw/[my] plans/two.txt": "", ".cosaw/past/workflow.json": "{}", M: "", "staged.md": "" });
  await box.git.run(["add", "M", "staged.md"]);
  expect(await told("Do two.txt, not workflow.json")).toEqual(saying("see .cosaw/[my] plans/two.txt (not committed)"));
  expect(await told("Read staged.md")).toEqual(saying("will not see staged.md (not committed)"));
  expect(await told(`Make plans: README.md, .env, NEW.md, MYSPEC.md, ../x /etc ${"a/".repeat(3000)}`)).toEqual([]);
});
