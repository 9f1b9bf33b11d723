import { describe, expect, test } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, createSandbox, finish, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const WAIT = "until [ -e ~/go ]; do sleep 0.05; done";
const go = (box) => writeFileSync(join(box.home, "go"), "");
const onePhase = (brief) => [{ phase: 1, slug: "p", brief }];

describe.concurrent("landing", () => {
  test("the user switches, stashes, cleans, commits and starts a second workflow mid-run: both land, and nothing of theirs changes", async () => {
    await using box = await createSandbox({
      config: { gate: ["test", "-e", "README.md"] },
      scenes: [
        { cue: "Write first.", steps: [bash(`${WAIT}; touch first`), ...finish("Add first")] },
        { cue: "Write second.", steps: [bash(`${WAIT}; touch second`), ...finish("Add second")] },
      ],
    });
    await box.cosaw("init");
    await box.git("add", "-A");
    await box.git("commit", "-m", "Set up COSAW");
    const first = await box.startPlan(onePhase("Write first."));
    await box.taskBecomes("phase-1-p", "running");

    await box.commit({ "theirs.txt": "committed mid-run" });
    await box.git("switch", "-c", "feature");
    writeFiles(box.repo, { "README.md": "stashed" });
    await box.git("stash");
    await box.git("clean", "-fdx");
    const second = await box.startPlan(onePhase("Write second."), "--target", "main");
    writeFiles(box.repo, { "README.md": "edited", "untracked.txt": "mine" });
    const theirs = () =>
      Promise.all([
        box.git("status", "--porcelain", "--branch"),
        box.git("stash", "list"),
        box.git("rev-parse", "HEAD"),
        box.git("diff"),
      ]);
    const before = await theirs();
    go(box);

    const ended = await Promise.all([first, second].map(({ id }) => box.cosaw("workflow-wait", id)));
    expect(ended.map(({ status, phases }) => [status, phases[0].session])).toEqual([
      ["merged", "phase-1-p"],
      ["merged", "phase-1-p-2"],
    ]);
    expect(await box.git("ls-tree", "--name-only", "main", "first", "second", "theirs.txt")).toBe(
      "first\nsecond\ntheirs.txt",
    );
    expect(await theirs()).toEqual(before);
  });

  test.each([
    ["an edit", "README.md", {}],
    ["an ignored file", "built.txt", { ".gitignore": "built.txt\n" }],
  ])("%s of the user's in the way is left alone, and the workflow says what to do", async (_, file, files) => {
    await using box = await createSandbox({ claude: fakeAgent(), files });
    writeFiles(box.repo, { [file]: "mine" });
    const { code, stdout } = await box.attempt([
      "run",
      "--plan",
      box.planFile(onePhase(`RUN: echo theirs > ${file}; git add -f ${file}`)),
    ]);
    const held = JSON.parse(stdout);
    expect([code, held.status, box.read(file)]).toEqual([1, "ready", "mine"]);
    expect(held.reason).toMatch(new RegExp(`${file}.*workflow-land ${held.id}`));
    await box.git("stash", "--all");
    expect(await box.cosaw("workflow-land", held.id)).toMatchObject({ status: "merged" });
    expect(box.read(file)).toBe("theirs\n");
  });

  test("a target that moves during the landing gate is merged and gated again", async () => {
    const gate = ["sh", "-c", `touch ~/gating; ${WAIT}; ls >> ~/gated`];
    await using box = await createSandbox({ claude: fakeAgent(), config: { gate, task_gate: ["true"] } });
    const { id } = await box.startPlan(onePhase("RUN: touch work"));
    await until("the landing gate", () => Bun.file(join(box.home, "gating")).exists());
    await box.commit({ late: "" });
    go(box);
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    expect(await Bun.file(join(box.home, "gated")).text()).toBe("README.md\nwork\nREADME.md\nlate\nwork\n");
    expect([box.has("late"), box.has("work"), await box.git("status", "--porcelain")]).toEqual([true, true, ""]);
  });

  test.each([
    ["conflicts", { "work.txt": "target's" }, "conflict markers in:\n\n- work.txt"],
    ["turns the gate red", { rule: "" }, "RULE BROKEN\n"],
  ])("a target that moved and %s gets a repair task", async (_, change, evidence) => {
    await using box = await createSandbox({
      config: {
        gate: ["sh", "-c", "! [ -e rule ] || ! grep -qs first work.txt || { echo RULE BROKEN; exit 1; }"],
      },
      scenes: [
        { cue: "Do the work.", steps: [bash(`${WAIT}; echo first > work.txt`), ...finish("Add work")] },
        { cue: evidence, steps: [bash("echo repaired > work.txt"), ...finish("Reconcile")] },
      ],
    });
    const { id } = await box.startPlan(onePhase("Do the work."));
    await box.commit(change);
    const moved = await box.git("rev-parse", "main");
    go(box);
    const workflow = await box.cosaw("workflow-wait", id);
    expect([workflow.status, ...workflow.phases.map(({ phase }) => phase)]).toEqual(["merged", "1", "repair-1"]);
    expect(box.read("work.txt")).toBe("repaired\n");
    expect(await box.git("merge-base", "main", moved)).toBe(moved);
  });

  test("hooks that leave a daemon behind, or hang once the target has moved, hold nothing up", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { timeouts: { setup: 10 } } });
    const daemon = "#!/bin/sh\nsleep 600 &\n";
    writeFiles(join(box.repo, ".git/hooks"), {
      "post-checkout": daemon,
      "post-commit": daemon,
      "post-merge": "#!/bin/sh\nsleep 600\n",
    });
    expect([(await box.runPlan(onePhase("RUN: touch work"))).status, box.has("work")]).toEqual(["merged", true]);
  });

  test("a commit that the user dropped mid-run is not brought back unasked", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    await box.commit({ oops: "" });
    const { id } = await box.startPlan(onePhase(`RUN: ${WAIT}; touch work`));
    await box.git("reset", "--hard", "HEAD^");
    go(box);
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({
      status: "ready",
      reason: expect.stringContaining("main was rewritten"),
    });
    expect(box.has("oops")).toBe(false);
  });

  test("a landing that was cut off after writing its files is finished with the same commit", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    writeFiles(box.repo, { ".git/refs/heads/main.lock": "" });
    const held = await box.runPlan(onePhase("RUN: touch work"));
    expect(held.reason).toMatch(/delete .*main.lock/);
    rmSync(join(box.repo, ".git/refs/heads/main.lock"));
    expect(await box.cosaw("workflow-land", held.id)).toMatchObject({ status: "merged" });
    expect([await box.git("status", "--porcelain"), await box.git("log", "--format=%s", "--grep=^Record")]).toEqual([
      "",
      `Record workflow ${held.id}`,
    ]);
  });

  test("cancelling does not wait for a launch's setup", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { setup: ["sh", "-c", "touch ~/setting-up; sleep 600"] },
    });
    const launching = box.cosaw("task-launch", ".", "1", "p", "STAY");
    await until("setup", () => Bun.file(join(box.home, "setting-up")).exists());
    const [{ id }] = await box.cosaw("workflow-list");
    expect([(await box.cosaw("workflow-cancel", id)).status, (await launching).status]).toEqual([
      "cancelled",
      "cancelled",
    ]);
  });

  test("--no-land stops at the gated branch, for review and then landing", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    const ready = await box.cosaw("run", "--plan", box.planFile(onePhase("RUN: echo hello > new.txt")), "--no-land");
    expect([ready.status, box.has("new.txt")]).toEqual(["ready", false]);
    const { diff } = await box.cosaw("workflow-diff", ready.id);
    expect(diff).toContain("+hello");
    expect(diff).not.toContain(".cosaw");
    expect(await box.cosaw("workflow-land", ready.id)).toMatchObject({ status: "merged" });
    expect((await box.cosaw("task-diff", "phase-1-p")).diff).toContain("+hello");
    expect(box.has("new.txt")).toBe(true);
  });

  test("cancelling ends a running gate and the agents, and keeps their work", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { gate: ["sh", "-c", "touch ~/gating; sleep 600"] },
    });
    const { id } = await box.startPlan([
      ...onePhase("RUN: touch one"),
      { phase: 2, slug: "p", brief: `RUN: echo half > two; touch ~/half; ${WAIT}` },
    ]);
    await until(
      "both to be under way",
      async () => (await Bun.file(join(box.home, "gating")).exists()) && Bun.file(join(box.home, "half")).exists(),
    );
    const cancelled = await box.cosaw("workflow-cancel", id);
    expect([cancelled.status, ...cancelled.phases.map(({ status }) => status)]).toEqual([
      "cancelled",
      "cancelled",
      "cancelled",
    ]);
    expect(await box.git("show", `cosaw/${id}/task/2-p:two`)).toBe("half");
    expect(await box.processes()).toEqual([]);
    const { branches, kept } = await box.cosaw("gc");
    expect([branches, kept.length]).toEqual([[`cosaw/${id}/integration`], 2]);
  });
});
