import { describe, expect, test } from "bun:test";
import { createWorkbench, sh } from "../../support/workbench.ts";

const COUNTED = { setup: sh("echo setup >> ~/log"), gate: sh("echo gate >> ~/log") };
/** Objects to any Markdown file under .cosaw, as a formatter would, and names it. */
const FORMATTER = sh("# prettier\n! find .cosaw -name '*.md' | grep .");

describe.concurrent("the last gate", () => {
  test("runs on the very tree that lands, record included, after setup has run anew", async () => {
    const bench = await createWorkbench({ config: { ...COUNTED, gate: sh("git write-tree >> ~/log") } });
    expect(await bench.run("touch work")).toMatchObject({ status: "merged", reason: undefined });
    const [setup, tree] = (await bench.shell("cat ~/log")).split("\n").slice(-2);
    expect([setup, tree]).toEqual(["setup", await bench.shell("git rev-parse main^{tree}")]);
    expect(await bench.shell("git check-attr linguist-generated .cosaw/w/workflow.json")).toEndWith(": set");
  });

  test("is the task's warm pass, for a repo that asks for that", async () => {
    const bench = await createWorkbench({ config: { ...COUNTED, landing_gate: "warm" } });
    expect((await bench.run("touch work")).status).toBe("merged");
    expect(await bench.shell("cat ~/log")).toBe("setup\nsetup\ngate");
  });

  test("leaves out a record that alone fails it, keeps that on its branch, and gives the ignore line once", async () => {
    const bench = await createWorkbench({ config: { gate: FORMATTER } });
    const { status, reason } = await bench.run("touch work");
    expect([status, bench.has("work"), bench.has(".cosaw/w")]).toEqual(["merged", true, false]);
    expect(reason.match(/add the line \.cosaw\/\*\/ to \.prettierignore/g)).toHaveLength(1);
    expect(JSON.parse(await bench.shell("git show cosaw/w/checkpoint:.cosaw/w/workflow.json")).status).toBe("merged");
  });

  test("does not blame the record for a failure that was chance", async () => {
    const gate = sh("[ $(ls .cosaw | wc -l) = 1 ] || [ -e ~/failed ] || ! touch ~/failed");
    const bench = await createWorkbench({ config: { gate } });
    const { status, reason } = await bench.run("touch work");
    expect([status, reason, bench.has(".cosaw/w")]).toEqual([
      "merged",
      expect.stringMatching(/^The gate was flaky[^.]*\.$/),
      true,
    ]);
  });

  test("is not fooled by stale build output, and nor is the repair's gate", async () => {
    const bench = await createWorkbench({
      files: { ".gitignore": "dist/\n", "src/used": "", "src/imports": "used\n" },
      config: { gate: sh("mkdir -p dist; cp src/* dist; cd dist; ls $(cat imports)") },
    });
    await (await bench.startTask("touch src/more")).finish();
    const [breaking, other] = [await bench.startTask("rm src/used"), await bench.startTask()];
    await breaking.finish();
    await other.finish("Nothing", { no_changes: "It is there already." });
    expect((await bench.land()).phases.map(({ phase }) => phase)).toEqual(["1", "2", "3", "repair-1"]);
    const repair = await bench.startTask("touch src/useless");
    expect((await repair.finish()).reason).toContain("The gate failed");
    expect(await bench.shell("git rev-list --count main")).toBe("1");
    await repair.does("echo more > src/imports");
    await repair.finish();
    expect((await bench.land()).status).toBe("merged");
  });

  test("cannot be led to the user's checkout by a link", async () => {
    const bench = await createWorkbench();
    const task = await bench.startTask(
      "ln -s ~/repo/data data; ln -s ../../../repo up; ln -s README.md fine; ln -s /dev/null null",
    );
    expect((await task.finish()).reason).toBe("It added links that lead out of the repo: data, up.");
  });

  test("sees the whole tree in a sparse checkout, and so does the agent", async () => {
    const bench = await createWorkbench({
      files: { "core/api": "one\n", "web/uses": "one\n" },
      config: { gate: sh("[ ! -e web/uses ] || cmp core/api web/uses") },
      prepare: "git sparse-checkout set core .cosaw",
    });
    const task = await bench.startTask("echo two > core/api");
    expect((await task.finish()).reason).toContain("The gate failed");
    await task.does("echo two > web/uses; git add -A");
    await task.finish();
    expect([(await bench.land()).status, await bench.shell("git show main:web/uses"), bench.has("web")]).toEqual([
      "merged",
      "two",
      false,
    ]);
  });

  test.each([
    ["a formatter", "tr a-z A-Z < code > ~/up; cp ~/up code", "echo new > code", "code", "NEW\n"],
    ["a lockfile", "cp Cargo.toml Cargo.lock", "echo serde > Cargo.toml", "Cargo.lock", "serde\n"],
  ])("lands the work as %s left it, and says so", async (_, gate, work, file, content) => {
    const files = { code: "OLD\n", "Cargo.toml": "", "Cargo.lock": "" };
    const bench = await createWorkbench({ files, config: { gate: sh(gate) } });
    expect((await bench.run(work)).reason).toBe(`The gate rewrote ${file}; that was committed, and gated again.`);
    expect(bench.read(file)).toBe(content);
  });

  test.each([
    ["never settles", { gate: sh("echo more >> code") }, "echo new > code", "new\n"],
    ["has nothing to do with the work", { gate: sh("echo stamp > code") }, "touch other", "old\n"],
    ["is setup's", { setup: sh("echo local > code"), gate: sh("grep local code") }, "touch other", "old\n"],
  ])("names a rewrite that %s, and does not commit it", async (_, config, work, content) => {
    const bench = await createWorkbench({ files: { code: "old\n" }, config });
    expect((await bench.run(work)).reason).toMatch(/changes code as it runs.*not committed/);
    expect(bench.read("code")).toBe(content);
  });
});

describe.concurrent("a repo's own git set-up", () => {
  test("hooks that were generated into an ignored folder run, even after the agent has cleaned them away", async () => {
    const bench = await createWorkbench({
      prepare: `mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_
        printf '#!/bin/sh\\n[ ! -e bad ] || { echo NO BAD; exit 1; }\\n' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit`,
    });
    const task = await bench.startTask("git clean -qfdx; touch bad");
    expect([(await task.finish()).reason, task.told()]).toEqual([
      "A commit hook rejected its work.",
      expect.stringContaining("NO BAD"),
    ]);
    await task.does("mv bad good");
    expect((await task.finish()).status).toBe("merged");
    await bench.land();
    expect(await bench.shell("git ls-files good .husky")).toBe("good");
  });

  test("an unlocked git-crypt repo is plain text to the agent and the gate, and stays encrypted in git", async () => {
    const bench = await createWorkbench({
      config: { gate: sh("grep -q hunter vault") },
      prepare: `git-crypt init; echo 'vault filter=git-crypt diff=git-crypt' > .gitattributes; echo hunter > vault
        git add -A; git commit -qm Encrypt`,
    });
    expect((await bench.run("grep -q hunter vault; echo two >> vault")).status).toBe("merged");
    expect([bench.read("vault"), await bench.shell("git cat-file blob main:vault")]).toEqual([
      "hunter\ntwo\n",
      expect.stringContaining("GITCRYPT"),
    ]);
    expect(await bench.shell("ls .git/git-crypt/keys")).toBe("default");
  });

  test("with *.jsonl in LFS, the record leaves the checkout clean, and an older one fails no task", async () => {
    const bench = await createWorkbench({
      prepare: `mkdir .cosaw/old; echo {} > .cosaw/old/events.jsonl; echo '* -text' > .cosaw/old/.gitattributes
        git add -A; git commit -qm Record; git lfs install --local; git lfs track '*.jsonl'; git add .gitattributes; git commit -qm LFS`,
    });
    expect((await bench.run("touch work .cosaw/old/events.jsonl; git add -A")).status).toBe("merged");
    expect(await bench.shell("touch .cosaw/w/*.jsonl; git status --porcelain .cosaw/w")).toBe("");
  });
});
