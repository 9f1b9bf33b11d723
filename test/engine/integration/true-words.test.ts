import { describe, expect, test } from "bun:test";
import { createWorkbench, sh } from "../../support/workbench.ts";

const FAILED = { status: "failed", reason: "It failed.", need: "failed" };

describe.concurrent("what an ending says of the target", () => {
  test.each([
    ["true", "main is untouched."],
    ["git commit -q --allow-empty -m Theirs", "main has moved, but COSAW landed none of this work on it."],
    ["git merge -q cosaw/w/task/1-p", "main holds work of phase-1-p, which COSAW did not land."],
  ])("after %s", async (line, said) => {
    const bench = await createWorkbench();
    await (await bench.startTask("touch work")).cancel();
    await bench.shell(line);
    expect((await bench.end(FAILED)).need.cause).toBe(`It failed. ${said} Each task's work is kept on its branch.`);
  });

  test("work that could not be saved is not said to be on its branch", async () => {
    const bench = await createWorkbench();
    const task = await bench.startTask("touch work; touch ~/repo/.git/refs/heads/cosaw/w/task/1-p.lock");
    await task.cancel();
    const { reason } = await bench.end({ status: "cancelled", reason: "It was cancelled." });
    expect(reason).toContain(`Its worktree was kept, at ${task.worktree}`);
    expect([reason.includes("on its branch"), await task.does("ls work")]).toEqual([false, "work"]);
  }, 60_000);
});

describe.concurrent("a checkout that fails halfway", () => {
  /** In the user's checkout only, git writes the start of a file and then dies, as it does on a full disk. */
  const prepare = `echo 'z-big filter=full' > .git/info/attributes; git config filter.full.required true
    git config filter.full.clean cat
    git config filter.full.smudge 'if [ -e ~/full -a "$PWD" = ~/repo ]; then rm ~/full; echo start > z-big; echo No space left on device >&2; exit 1; fi; cat'
    touch ~/full; echo mine > notes; echo edited >> theirs`;

  test("is put back, around the user's own edits, and lands later", async () => {
    const bench = await createWorkbench({ files: { "z-big": "old\n", gone: "old\n", theirs: "" }, prepare });
    const before = await bench.shell("git status --porcelain");
    const held = await bench.run(
      "echo new > README.md; rm gone; mkdir new; touch new/file; printf 'start\\nend\\n' > z-big",
    );
    expect(held.reason).toMatch(/had begun to write to your checkout.*put back\. Free some disk space/);
    expect([await bench.shell("git status --porcelain"), bench.read("z-big"), bench.has("new")]).toEqual([
      before,
      "old\n",
      false,
    ]);
    expect([(await bench.landByHand()).status, await bench.shell("git status --porcelain")]).toEqual([
      "merged",
      before,
    ]);
  });

  test("is not called untouched while a killed git's lock keeps it from being put back", async () => {
    const killed = prepare.replace("exit 1", "kill -9 $PPID");
    const bench = await createWorkbench({ files: { "z-big": "old\n", theirs: "" }, prepare: killed });
    const before = await bench.shell("git status --porcelain");
    await bench.run("echo new > README.md; printf 'start\\nend\\n' > z-big");
    expect((await bench.landByHand()).reason).toMatch(/left README.md.*z-big damaged.*delete \S+index.lock/);
    await bench.shell("rm .git/index.lock");
    expect((await bench.landByHand()).status).toBe("merged");
    expect([await bench.shell("git status --porcelain"), bench.read("README.md")]).toEqual([before, "new\n"]);
  }, 60_000);
});

describe.concurrent("a workflow that is held for review", () => {
  test("cannot be landed by an agent", async () => {
    const bench = await createWorkbench({ review: true });
    await bench.run("touch work");
    const landing = bench.call("workflow_land", { workflow_id: "w" }, { COSAW_SESSION: "main-w" });
    await expect(landing).rejects.toThrow("waits for a person's review. Nothing was landed");
  });

  test("comes back for review if landing it needed a repair", async () => {
    const bench = await createWorkbench({ review: true, config: { gate: sh("true") } });
    await bench.run("echo ours > work");
    await bench.shell("echo theirs > work; git add work; git commit -qm Theirs");
    await bench.landByHand();
    await (await bench.startTask("echo both > work")).finish();
    expect(await bench.land()).toMatchObject({ status: "ready", reason: expect.stringContaining("needed a repair") });
    expect(bench.read("work")).toBe("theirs\n");
    expect([(await bench.landByHand()).status, bench.read("work")]).toEqual(["merged", "both\n"]);
  });

  test("does not bring back a dropped commit before the person has been told of it", async () => {
    const bench = await createWorkbench({ review: true, prepare: "touch oops; git add oops; git commit -qm Oops" });
    await bench.run("touch work");
    await bench.shell("git reset -q --hard HEAD^");
    expect([(await bench.landByHand()).reason, bench.has("oops")]).toEqual([
      expect.stringContaining("was rewritten"),
      false,
    ]);
    expect((await bench.landByHand()).status).toBe("merged");
  });
});
