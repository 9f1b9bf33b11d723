import { describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";

const scenes = [{ cue: "the brief", steps: [bash("echo done > work.txt"), ...finish("Do the work")] }];
const phase = (brief) => [{ phase: 1, slug: "work", brief }];

const DAMAGE = ["", "\0\0\0\0", '{"torn": '];

/** Each makes a checkout called `mine` of the sandbox's repo. */
const LAYOUTS = {
  "a bare clone": ["clone --bare repo app.git", "-C app.git worktree add ../mine main"],
  "a bare clone of any name": ["clone --bare repo store", "-C store worktree add ../mine main"],
  "a bare clone called .git": ["clone --bare repo top/.git", "-C top worktree add ../mine main"],
  "a separate git folder": ["clone --separate-git-dir apart.git repo mine"],
  "a submodule": ["init", "-c protocol.file.allow=always submodule add ./repo mine"],
};

/** With a Makefile whose tests pass until a file called `broken` exists, and the agents' settings in the user's config. */
async function withoutConfig(files = {}) {
  const box = await createSandbox({ claude: fakeAgent(), files: { Makefile: "test:\n", ...files } });
  writeFiles(box.home, {
    ".config/cosaw/config.json": '{"max_attempts": 1, "agent": {"permission_mode": "dontAsk"}}',
    "bin/make": "#!/bin/sh\ntest ! -e broken\n",
  });
  box.env.PATH = `${box.home}/bin:${box.env.PATH}`;
  await box.git("rm", "-q", ".cosaw/config.json");
  await box.git("commit", "-qm", "No config");
  const run = async (brief, ...flags) => {
    const { stdout, stderr } = await box.attempt(["run", "--plan", box.planFile(phase(brief)), ...flags]);
    return { ...JSON.parse(stdout), stderr };
  };
  return { ...box, run };
}

describe.concurrent("ordinary set-ups", () => {
  test.each(Object.entries(LAYOUTS))(
    "in %s, --trust starts agents, and init --undo takes it back",
    async (_, steps) => {
      await using box = await createSandbox({ scenes, trusted: false });
      for (const step of steps) await box.gitIn(box.home, ...step.split(" "));
      const mine = join(box.home, "mine");
      const trust = async () => {
        const { checks } = JSON.parse((await box.attempt(["doctor"], { cwd: mine })).stdout);
        return checks.find(({ name }) => name === "trust").status;
      };
      expect(await box.runPlan(phase("the brief"), "--trust", "--repo", mine)).toMatchObject({ status: "merged" });
      expect([readFileSync(join(mine, "work.txt"), "utf8"), await trust()]).toEqual(["done\n", "ok"]);
      expect(await box.cosaw("init", "--undo", "--repo", mine)).toMatchObject({ trusted: false });
      expect(readFileSync(join(box.home, ".claude.json"), "utf8")).not.toMatch(/"hasTrustDialogAccepted": true/);
    },
  );

  test("init --undo leaves the trust that the person gave", async () => {
    await using box = await createSandbox();
    await box.cosaw("init");
    expect(await box.cosaw("init", "--undo")).toMatchObject({ trusted: true });
  });

  test("init proposes a gate beside a personal config, and names it where it may not write", async () => {
    await using box = await withoutConfig();
    writeFiles(box.repo, { ".git/cosaw/config.json": '{"max_parallel": 2}' });
    expect((await box.cosaw("init", "--local")).next).toContain('add "gate": ["make","test"] to');
    expect(await box.cosaw("init")).toMatchObject({ gate: [["make", "test"]] });
  });

  test("with no config and no terminal, a proposed gate that passes on the base is used, unless declined", async () => {
    await using box = await withoutConfig();
    // The trial is of the commit, not of the checkout.
    writeFiles(box.repo, { broken: "" });
    const refused = await box.run("RUN: touch broken");
    expect(refused).toMatchObject({ status: "failed", gated: true });
    expect(refused.stderr).toMatch(/Trying make test.*It passes.*Gate: +make test/s);
    expect(await box.run("RUN: touch work", "--no-gate")).toMatchObject({ status: "merged", gated: false });
    expect(await box.git("worktree", "list")).not.toContain("trial");
  });

  test("a proposed gate that fails on the base is not used, and run says why, and what agents will not see", async () => {
    await using box = await withoutConfig({ broken: "" });
    writeFiles(box.repo, { "SPEC.md": "" });
    const { status, gated, stderr } = await box.run("Implement SPEC.md\nRUN: touch work");
    expect([status, gated]).toEqual(["merged", false]);
    expect(stderr).toMatch(/not used.*make test exited with 1.*ungated.*will not see SPEC\.md/s);
  });

  test("in a bare clone, the person's own Claude has the tools, and hears a warning with a result", async () => {
    const steps = [cosawTool("workflow_create", { purpose: "Try" }), say("Created.")];
    await using box = await createSandbox({ scenes: [{ cue: "Delegate", steps }] });
    const mine = join(box.home, "mine");
    await box.configure({ gate: ["ls", mine] });
    for (const step of LAYOUTS["a bare clone of any name"]) await box.gitIn(box.home, ...step.split(" "));
    await box.cosaw("init", "--local", "--repo", mine);
    const command = [box.claude, "-p", "Delegate", "--allowedTools", "mcp__cosaw"];
    expect((await run(command, { cwd: mine, env: box.env })).stdout).toBe("Created.\n");
    expect(JSON.stringify(box.requests.at(-1))).toContain("The config's gate names");
    expect((await box.cosaw("doctor", "--repo", mine)).checks.at(-1)).toMatchObject({
      name: "isolation",
      status: "warning",
    });
  });

  test("a run goes on after a power cut that left its state files empty or torn", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    await box.cosaw("init", "--local");
    await box.cosaw("context-thresholds", "set", "--migrate=600000");
    const task = await box.cosaw("task-launch", ".", "1", "a", "RUN: echo $COSAW_SLOT > work.txt");
    await box.taskBecomes(task.session, "complete");
    await box.powerCut();
    const local = `repo/.git/cosaw/workflows/${task.workflow_id}/local`;
    const inHome = ["repos.json", "slots.json", "thresholds.json"].map((name) => `cosaw/${name}`);
    const spoil = (...names) => {
      for (const [index, name] of names.entries()) writeFileSync(join(box.home, name), DAMAGE[index % DAMAGE.length]);
    };
    const seenFromAfar = async () =>
      JSON.parse((await box.attempt(["task-status", task.session], { cwd: "/" })).stdout);

    spoil("cosaw/id", ...inHome, "repo/.git/cosaw/init.json");
    expect(await box.cosaw("workflow-list", "--all")).toMatchObject([{ id: task.workflow_id }]);
    expect(await box.cosaw("task-launch", ".", "2", "b", "RUN: touch other")).toMatchObject({ alive: true });
    await box.powerCut();
    spoil(`${local}/owner.json`, `${local}/environment.json`, `cosaw/sessions/${task.session}/session.json`);
    expect(await seenFromAfar()).toMatchObject({ worktree: task.worktree });
    await box.cosaw("task-merge", task.session);
    expect(await box.cosaw("workflow-land", task.workflow_id)).toMatchObject({ status: "merged" });
    expect(box.read("work.txt")).toBe("1\n");
    expect(JSON.parse(readFileSync(join(box.home, "cosaw/repos.json"), "utf8"))).toMatchObject([{ initialised: true }]);
    expect((await box.attempt(["doctor"])).stdout).toContain("thresholds.json is damaged");

    spoil(".claude.json");
    const { stderr } = await box.attempt(["init"]);
    expect(stderr).toMatch(/\.claude\.json is (empty|not valid JSON)\. It is untouched\. .*run claude/);
  });
});
