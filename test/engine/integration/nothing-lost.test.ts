import { describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { createWorkbench, sh } from "../../support/workbench.ts";

const commit = (file) => `echo ${file} > ${file}; git add -A; git commit -qm 'Add ${file}'`;
const isOnARef = async (bench, file) =>
  (await bench.shell(`git log --all --full-history --format=%h -- ${file}`)) !== "";

describe.concurrent("saved work", () => {
  test("stays on its branch when it breaks setup, and the next agent is started and told", async () => {
    const bench = await createWorkbench({
      files: { manifest: "", lock: "" },
      config: { setup: sh("cmp manifest lock || { echo LOCK IS STALE; exit 1; }"), gate: ["true"] },
    });
    const task = await bench.startTask("echo dependency > manifest");
    await task.cancel();
    await task.retry();
    expect([await bench.shell(`git show ${task.branch}:manifest`), task.told()]).toEqual([
      "dependency",
      expect.stringMatching(/setup failed.*LOCK IS STALE/s),
    ]);
    await task.does("cp manifest lock");
    await task.finish();
    expect([(await bench.land()).status, bench.read("lock")]).toEqual(["merged", "dependency\n"]);
    expect(await bench.shell("git log --format=%s")).not.toContain("Save unfinished");
  });

  test("outlives a worktree that is deleted after the work was reopened in it", async () => {
    const bench = await createWorkbench();
    const task = await bench.startTask("echo kept > work");
    await task.cancel();
    await task.retry();
    expect([await task.does("git status --porcelain"), await isOnARef(bench, "work")]).toEqual(["A  work", true]);
    rmSync(task.worktree, { recursive: true });
    await task.cancel();
    expect(await bench.shell(`git show ${task.branch}:work`)).toBe("kept");
  });

  test("holds both what its branch had and what the agent did after wandering off it", async () => {
    const bench = await createWorkbench();
    const task = await bench.startTask(`${commit("first")}; git checkout -q HEAD~1; touch second`);
    await task.cancel();
    await task.retry();
    await task.finish();
    await bench.land();
    expect([bench.has("first"), bench.has("second")]).toEqual([true, true]);
  });

  test("that was saved in the middle of a conflict does not land with its markers", async () => {
    const bench = await createWorkbench();
    const task = await bench.startTask(`git checkout -qb side; echo a > README.md; git commit -qam a; git checkout -q -
      echo b > README.md; git commit -qam b; git merge side || true`);
    await task.cancel();
    await task.retry();
    expect((await task.finish()).reason).toBe("It left a conflict in README.md.");
  });

  test.each(["--assume-unchanged", "--skip-worktree"])("includes an edit that %s hides", async (flag) => {
    const bench = await createWorkbench();
    await bench.run(`git update-index ${flag} README.md; echo edited > README.md`);
    expect(bench.read("README.md")).toBe("edited\n");
  });
});

describe.concurrent("work that HEAD does not show", () => {
  test.each([
    ["on HEAD~1", `${commit("work")}; git checkout -q HEAD~1`, /away from its branch.*Add work/, "git switch -q -"],
    [
      "in the middle of a rebase",
      `${commit("other")}; ${commit("work")}; git rebase -q --exec false HEAD~2 || true`,
      /middle of a git rebase/,
      "git rebase --abort",
    ],
    [
      "with its work stashed",
      "echo work > work; git add work; git stash -q",
      /in the stash: stash@\{0\}/,
      "git stash pop",
    ],
    ["with a new file stashed", "echo work > work; git stash -qu", /in the stash/, "git stash pop"],
    [
      "after committing on a detached HEAD",
      `git checkout -q --detach; ${commit("work")}; git rev-parse HEAD > ~/left; git checkout -q -`,
      /left commits off its branch: \w+ Add work/,
      "git merge $(cat ~/left)",
    ],
    [
      "after a hard reset",
      `${commit("work")}; git reset -q --hard HEAD~1`,
      /left commits/,
      "git reset --hard HEAD@{1}",
    ],
  ])("an agent that finishes %s is told, and can put it right", async (_, line, reason, remedy) => {
    const bench = await createWorkbench();
    const task = await bench.startTask(line);
    expect(await task.finish()).toMatchObject({ status: "running", reason: expect.stringMatching(reason) });
    await task.does(remedy);
    await task.finish();
    expect([(await bench.land()).status, bench.has("work")]).toEqual(["merged", true]);
  });

  test("a commit that the agent stands by dropping costs no attempt, is kept, and is named at the end", async () => {
    const bench = await createWorkbench({ config: { max_attempts: 1 } });
    const task = await bench.startTask(`${commit("idea")}; git reset -q --hard HEAD~1; touch work`);
    await task.finish();
    expect((await task.finish()).status).toBe("merged");
    expect((await bench.land()).reason).toMatch(
      /phase-1-p: Work that it stashed or left .* kept on refs\/cosaw\/w\/abandoned\/1-p/,
    );
    expect([bench.has("idea"), await isOnARef(bench, "idea")]).toEqual([false, true]);
  });

  test("the user's stash, popped by an agent, is put back, and does not land unremarked", async () => {
    const bench = await createWorkbench({ prepare: "echo mine >> README.md; git stash -q -m Mine" });
    const task = await bench.startTask("git stash; git stash pop; touch work");
    expect([(await task.finish()).reason, await bench.shell("git stash list")]).toEqual([
      "Its work holds changes from somebody else's stash: On main: Mine.",
      "stash@{0}: On main: Mine",
    ]);
    await task.finish();
    expect((await bench.land()).reason).toContain("holds changes from your stash");
  });

  test("a stash is kept when its task is cancelled, even if the stash is then cleared", async () => {
    const bench = await createWorkbench();
    await (await bench.startTask("touch stashed; git stash -qu")).cancel();
    await bench.shell("git stash clear");
    expect(await isOnARef(bench, "stashed")).toBe(true);
  });

  test.each([
    ["an amend", `${commit("work")}; echo better > work; git commit -qa --amend -m Better`],
    ["a squash", `${commit("one")}; ${commit("work")}; git reset -q --soft HEAD~2; git commit -qm Both`],
    ["a stash that was applied", "touch work; git stash -qu; git stash apply -q"],
    ["a side branch that holds it all", `${commit("one")}; git checkout -qb side; ${commit("work")}`],
    ["the user's own stash", "touch work; cd ~/repo; echo mine > README.md; git stash -q"],
  ])("%s is nothing to remark on", async (_, line) => {
    const bench = await createWorkbench({ config: { gate: ["true"] } });
    expect([await bench.run(line), bench.has("work")]).toMatchObject([{ status: "merged", reason: undefined }, true]);
  });
});

describe.concurrent("ignored files", () => {
  const files = { ".gitignore": "lib/\ndist/\nbuild/\nnode_modules/\n*.gen\n*.local\n" };
  const source = "mkdir -p web/src/lib; echo api > web/src/lib/api.ts; touch web/src/app.ts";

  test("source that an ignore rule swallows is pointed out before the merge, at no attempt", async () => {
    const bench = await createWorkbench({ files });
    const task = await bench.startTask(`${source}; mkdir web/src/build; touch web/src/build/plan.ts`);
    expect(await task.finish()).toMatchObject({ status: "running", attempts: 1 });
    expect(task.told()).toContain("- web/src/build/plan.ts\n- web/src/lib/api.ts");
    await task.does("git add -f web");
    await task.finish();
    expect([(await bench.land()).reason, bench.read("web/src/lib/api.ts")]).toEqual([
      expect.not.stringContaining("kept"),
      "api\n",
    ]);
  });

  test("so is a script in a build folder, and a log that is a fixture", async () => {
    const bench = await createWorkbench({ files: { ".gitignore": "build/\n*.log\n" } });
    const task = await bench.startTask(
      "mkdir -p build test/fixtures; touch build/release.sh test/fixtures/access.log debug.log",
    );
    expect((await task.finish()).reason).toBe(
      "It wrote files that git ignores: build/release.sh, test/fixtures/access.log.",
    );
  });

  test("they are named beside a red gate, whose cause they may be", async () => {
    const bench = await createWorkbench({ files, config: { gate: sh("[ ! -e web ] || ls web/src/lib") } });
    const task = await bench.startTask(source);
    expect((await task.finish()).reason).toMatch(/The gate failed.*git ignores: web\/src\/lib\/api.ts/);
  });

  test("those that stay ignored are kept on a ref that is no branch, and large ones in a folder", async () => {
    const bench = await createWorkbench({ files });
    const task = await bench.startTask("echo notes > notes.local; head -c 2000000 /dev/zero > data.local; touch work");
    await task.finish();
    await task.finish();
    const { status, reason } = await bench.land();
    const [, ref, folder] = reason.match(/\(notes.local\) are kept on (\S+)\. Large .* kept in (\S+)\./);
    expect([status, await bench.shell(`git show ${ref}:notes.local; ls ${folder}`)]).toEqual([
      "merged",
      "notes\ndata.local",
    ]);
    expect(await bench.shell("git log --branches --format=%h -- notes.local")).toBe("");
  });

  test("the next agent on a task gets them back", async () => {
    const bench = await createWorkbench({ files });
    const task = await bench.startTask(source);
    await task.cancel();
    await task.retry();
    expect([await task.does("cat web/src/lib/api.ts"), (await task.finish()).reason]).toEqual([
      "api",
      expect.stringContaining("git ignores: web/src/lib/api.ts"),
    ]);
  });

  test("what setup, a build or a tool made is neither mentioned nor kept", async () => {
    const build = "mkdir -p lib; touch lib/index.js";
    const bench = await createWorkbench({ files, config: { setup: sh("touch setup.gen"), gate: sh(build) } });
    const { reason } = await bench.run(
      `${build}; mkdir -p dist src/node_modules; touch dist/a src/node_modules/b work`,
    );
    expect([reason, await bench.shell("git for-each-ref refs/cosaw")]).toEqual([undefined, ""]);
  });
});
