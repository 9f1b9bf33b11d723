import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createBarrier } from "../../support/barrier.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, createSandbox, finish, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const phase = (id, line, after = []) => ({ phase: id, slug: "p", brief: `RUN: ${line}`, after });
const statuses = ({ phases }) => phases.map(({ status }) => status);
const sh = (line) => ["sh", "-c", line];

/** Lets the tasks through one at a time. While `cap` of them wait, no further task may have been started. */
async function expectCap(box, barrier, { cap, total, repos }) {
  for (let released = 0; released < total; released++) {
    const waiting = Math.min(cap, total - released);
    await barrier.holds(waiting);
    const started = await Promise.all(repos.map((repo) => box.cosaw("task-list", "--repo", repo)));
    expect(started.flat()).toHaveLength(released + waiting);
    barrier.releaseOne();
  }
}

describe.concurrent("the merge queue", () => {
  test("two phases that pass alone and fail together never reach the target together", async () => {
    await using box = await createSandbox({
      config: { gate: sh("! [ -e a -a -e b ] || { echo A AND B CLASH; exit 1; }"), max_attempts: 2 },
      scenes: [
        { cue: "Make a.", steps: [bash("touch a"), ...finish("Add a")] },
        { cue: "Make b.", steps: [bash("touch b"), ...finish("Add b")] },
        { cue: "A AND B CLASH\n", steps: finish("Nothing to do, I think") },
      ],
    });
    const before = await box.git("rev-parse", "main");
    const workflow = await box.runPlan([
      { phase: 1, slug: "a", brief: "Make a." },
      { phase: 2, slug: "b", brief: "Make b." },
    ]);
    expect(workflow.status).toBe("failed");
    expect(statuses(workflow).sort()).toEqual(["failed", "merged"]);
    expect(await box.git("rev-parse", "main")).toBe(before);
    expect((await box.git("ls-tree", "--name-only", workflow.branch, "a", "b")).split("\n")).toHaveLength(1);
    expect(box.timesTold("<output>\nA AND B CLASH")).toBe(1);
  });

  test("a conflict goes back with its files, and markers that are left in go back again", async () => {
    await using box = await createSandbox({
      files: { "list.txt": "start\n" },
      scenes: [
        { cue: "Add one.", steps: [bash("echo one >> list.txt"), ...finish("Add one")] },
        { cue: "Add two.", steps: [bash("echo two >> list.txt"), ...finish("Add two")] },
        { cue: "conflict markers in:\n\n- list.txt", steps: finish("Too hasty") },
        {
          cue: "still unresolved in:\n\n- list.txt",
          steps: [bash("sed -i.bak '/^[<=>]/d' list.txt; rm list.txt.bak"), ...finish("Keep both")],
        },
      ],
    });
    const workflow = await box.runPlan([
      { phase: 1, slug: "one", brief: "Add one." },
      { phase: 2, slug: "two", brief: "Add two." },
    ]);
    expect(workflow).toMatchObject({
      status: "merged",
      gated: false,
      reason: expect.stringContaining("ungated"),
    });
    expect(box.read("list.txt").split("\n").sort()).toEqual(["", "one", "start", "two"]);
    expect((await box.cosaw("task-list")).map(({ attempts }) => attempts).sort()).toEqual([1, 3]);
  });

  test("a task that runs out of attempts keeps its branch and skips its dependents, and a retry runs them", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { gate: sh("! grep -s bad one"), max_attempts: 2 },
    });
    writeFileSync(join(box.home, "content"), "bad");
    const failed = await box.runPlan([
      phase(1, "cp ~/content one"),
      phase(2, "cp one two", [1]),
      phase(3, "cp two three", [2]),
      phase(4, "touch four"),
    ]);
    expect([failed.status, ...statuses(failed)]).toEqual(["failed", "failed", "skipped", "skipped", "merged"]);
    expect(failed.reason).toMatch(/phase-1-p failed\. The gate failed.*attempt 2 of 2/);
    expect(await box.git("show", `cosaw/${failed.id}/task/1-p:one`)).toBe("bad");
    expect(await box.processes()).toEqual([]);

    writeFileSync(join(box.home, "content"), "good");
    await box.cosaw("task-retry", "phase-1-p");
    expect(statuses(await box.cosaw("workflow-wait", failed.id))).toEqual(["merged", "merged", "merged", "merged"]);
    expect(box.read("three")).toBe("good");
    expect(
      (await box.events(failed.id, "task_status")).filter(
        ({ session, status }) => session === "phase-4-p" && status === "starting",
      ),
    ).toHaveLength(1);
  });

  test("a base that was red already costs no attempt, and fixing the target lets the work through", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { gate: sh("test -e fixed") } });
    const stuck = await box.runPlan([phase(1, "touch one")]);
    expect(stuck).toMatchObject({
      status: "needs_input",
      reason: expect.stringMatching(/red already.*task-retry phase-1-p/),
    });
    expect(await box.cosaw("task-status", "phase-1-p")).toMatchObject({ status: "needs_input", attempts: 1 });
    await box.commit({ fixed: "" });
    await box.cosaw("task-retry", "phase-1-p");
    expect(await box.cosaw("workflow-wait", stuck.id)).toMatchObject({ status: "merged" });
    expect((await box.cosaw("workflow-diff", stuck.id)).stat).toMatch(/^ one \| 0\n 1 file/);
  });

  test("a retry from a branch that has no config keeps the target's gate", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { gate: sh("test ! -e bad"), max_attempts: 1 },
    });
    const { id } = await box.runPlan([phase(1, "touch bad")]);
    await box.git("switch", "--orphan", "elsewhere");
    await box.cosaw("workflow-run", id);
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "failed", gated: true });
  });

  test("nothing is committed on the target for an agent that switched to it", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { gate: sh("test ! -e bad"), max_attempts: 1 },
    });
    await box.git("switch", "-c", "feature");
    const { id } = await box.runPlan([phase(1, "git switch main; touch bad")], "--target", "main");
    expect(await box.git("rev-parse", "main")).toBe(await box.git("rev-parse", "feature"));
    expect(await box.git("ls-tree", "--name-only", `cosaw/${id}/task/1-p`, "bad")).toBe("bad");
  });

  test.each([
    [
      "a merge of its own that it left in conflict",
      "git checkout -qb side; echo a > README.md; git commit -qam a; git checkout -q -; echo b > README.md; git commit -qam b; git merge side",
      "left a conflict in README.md",
    ],
    [
      "a repository inside its worktree",
      "git init -q app; touch app/x; git -C app add x; git -C app commit -qm x",
      "left a git repository in app",
    ],
  ])("%s is sent back", async (_, line, reason) => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { max_attempts: 1 } });
    expect(await box.runPlan([phase(1, line)])).toMatchObject({
      status: "failed",
      reason: expect.stringContaining(reason),
    });
  });

  test("a stale lock, a deleted .git and a close before the merge lose nothing, not even a force-added file", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), files: { ".gitignore": "*.dat\n" } });
    const { session, workflow_id } = await box.cosaw(
      "task-launch",
      ".",
      "1",
      "p",
      "RUN: touch one forced.dat; git add -f forced.dat; rm .git",
    );
    const locked = await box.cosaw(
      "task-launch",
      ".",
      "2",
      "p",
      'RUN: touch two "$(git rev-parse --git-path index.lock)"',
      "--workflow",
      workflow_id,
    );
    for (const each of [session, locked.session]) await box.cosaw("task-wait", each);
    await box.cosaw("task-close", session);
    for (const each of [session, locked.session]) await box.cosaw("task-merge", each);
    await box.cosaw("workflow-land", workflow_id);
    expect(await box.git("ls-files", "one", "two", "forced.dat")).toBe("forced.dat\none\ntwo");
  });

  test("a task whose branch moves under it during the gate takes its turn again", async () => {
    const gate = sh(
      "[ ! -e bad ] || [ -e ~/fixed ] || exit 1; [ ! -e slow ] || { touch ~/gating; until [ -e ~/fixed ]; do sleep 0.05; done; }",
    );
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { gate, max_attempts: 1, max_parallel: 1 },
    });
    const { id } = await box.startPlan([
      phase(1, "[ -e ~/gating ] && mv bad good || touch bad"),
      phase(2, "touch slow"),
    ]);
    await until("the gate", () => existsSync(join(box.home, "gating")));
    await box.commit({ theirs: "" });
    await box.cosaw("workflow-run", id);
    writeFiles(box.home, { fixed: "" });
    expect(statuses(await box.cosaw("workflow-wait", id))).toEqual(["merged", "merged"]);
  });

  test("a task may not change .cosaw/, so it cannot loosen the gate", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { max_attempts: 1 } });
    const workflow = await box.runPlan([phase(1, "echo {} > .cosaw/config.json")]);
    expect(workflow.phases[0]).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("changed .cosaw/config.json"),
    });
  });

  test("max_parallel holds across a repo's workflows, and each agent has its own slot and ports", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { max_parallel: 2 } });
    const barrier = createBarrier();
    const line = (name) =>
      `mkdir ~/slot-$COSAW_SLOT-$COSAW_PORT_BASE && { ls -d ~/slot-* | wc -l >> ~/counts; ${barrier.wait(name)}; touch ${name}; rmdir ~/slot-$COSAW_SLOT-*; }`;
    const runs = ["a", "b"].map((name) => box.runPlan([1, 2, 3].map((id) => phase(id, line(name + id)))));
    await expectCap(box, barrier, { cap: 2, total: 6, repos: [box.repo] });
    const workflows = await Promise.all(runs);
    expect(workflows.map(({ status }) => status)).toEqual(["merged", "merged"]);
    const counts = readFileSync(join(box.home, "counts"), "utf8").trim().split("\n").map(Number);
    expect(counts).toHaveLength(6);
    expect(Math.max(...counts)).toBeLessThanOrEqual(2);
  });

  test("max_agents, from the user's own config, holds across repos", async () => {
    await using first = await createSandbox({ claude: fakeAgent() });
    await using second = await createSandbox();
    writeFiles(first.home, { ".config/cosaw/config.json": '{"max_agents": 1}' });
    const barrier = createBarrier();
    const line = (name) => `mkdir ~/busy && { ${barrier.wait("$COSAW_SESSION")}; touch ${name}; rmdir ~/busy; }`;
    const plan = first.planFile([phase(1, line("one")), phase(2, line("two"))]);
    const repos = [first.repo, second.repo];
    const runs = repos.map((repo) => first.cosaw("run", "--plan", plan, "--repo", repo));
    await expectCap(first, barrier, { cap: 1, total: 4, repos });
    await Promise.all(runs);
    expect([first.has("one"), first.has("two"), second.has("one"), second.has("two")]).toEqual([
      true,
      true,
      true,
      true,
    ]);
  });

  test("the gate's worktree stays warm, is set up again when a manifest changes, and is made anew for the last gate", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" },
      config: {
        setup: sh("touch made; case $PWD in */gate-*) echo setup >> ~/log; esac"),
        gate: sh("test -e made -a -e .env && echo gate >> ~/log"),
      },
    });
    writeFiles(box.repo, { ".env": "SECRET=1", "CLAUDE.local.md": "Mine" });
    const workflow = await box.runPlan([
      phase(1, "cat .env CLAUDE.local.md > one"),
      phase(2, "touch two", [1]),
      phase(3, "echo {} > package.json", [2]),
      phase(4, "touch four", [3]),
    ]);
    expect(workflow.status).toBe("merged");
    expect(readFileSync(join(box.home, "log"), "utf8")).toBe("setup\ngate\ngate\nsetup\ngate\nsetup\ngate\n");
    expect(box.read("one")).toBe("SECRET=1Mine");
    expect(await box.git("ls-files", ".env", "CLAUDE.local.md", "made")).toBe("");
  });

  test("a hung gate and a hung setup time out, and leave no process", async () => {
    const hang = "nohup sleep 600 & sleep 600";
    const config = {
      gate: sh(`if [ -e hang ]; then ${hang}; fi`),
      setup: sh(`case $PWD in */phase-2-*) ${hang}; esac`),
      max_attempts: 1,
    };
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { ...config, timeouts: { gate: 5, setup: 5 } },
    });
    const { phases } = await box.runPlan([phase(1, "touch hang"), phase(2, "true")]);
    expect(phases.map(({ reason }) => reason)).toEqual([
      expect.stringContaining("gate timed out"),
      expect.stringMatching(/Setup failed.*timed out after 5 s/),
    ]);
    expect(await box.processes()).toEqual([]);
  });
});
