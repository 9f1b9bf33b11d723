import { describe, expect, test } from "bun:test";
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../../src/host/processes/index.ts";
import { ALLOW_LIST, bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

describe.concurrent("an agent's bounds", () => {
  test("writes to the checkout, pushes and other worktrees are refused with a reason, and the work lands", async () => {
    const subagent = (more) => ({ tool: "Agent", input: { description: "Help", prompt: "Help out.", ...more } });
    await using box = await createSandbox({
      config: { agent: { ...ALLOW_LIST, allowed_tools: [...ALLOW_LIST.allowed_tools, "Agent"] } },
      files: {
        "release.sh": "git push origin HEAD:refs/heads/scripted\n",
        ".claude/agents/apart.md": "---\nname: apart\ndescription: Works apart\nisolation: worktree\n---\nHelp.\n",
      },
      scenes: [
        {
          cue: "Go astray.",
          steps: [
            () => ({ tool: "Write", input: { file_path: join(box.repo, "stray.txt"), content: "stray" } }),
            bash("cd . && git push origin HEAD:refs/heads/typed"),
            bash("sh release.sh"),
            subagent({ isolation: "worktree" }),
            subagent({ subagent_type: "apart" }),
            { tool: "EnterWorktree", input: { name: "away" } },
            { tool: "Write", input: { file_path: "work.txt", content: "work" } },
            ...finish("Work"),
          ],
        },
      ],
    });
    const remote = join(box.home, "remote.git");
    await box.git("init", "-q", "--bare", remote);
    await box.git("remote", "add", "origin", remote);

    expect(await box.runPlan([{ phase: "1", slug: "a", brief: "Go astray." }])).toMatchObject({ status: "merged" });

    expect([box.read("work.txt"), box.has("stray.txt"), await box.gitIn(remote, "branch")]).toEqual([
      "work",
      false,
      "",
    ]);
    expect([existsSync(join(box.repo, ".claude/worktrees")), await box.git("status", "--porcelain")]).toEqual([
      false,
      "",
    ]);
    const reasons = ["phase-1-a/stray.txt instead", "because it holds `git push`", "subagent without isolation"];
    expect(reasons.map((reason) => box.timesTold(reason))).toEqual([1, 1, 2]);
    expect(box.timesTold("cosaw-agents-do-not-push")).toBeGreaterThan(0);
  });

  test("tools are withheld beside the user's own list, and the user's default mode raises no dialog", async () => {
    await using box = await createSandbox({
      env: { ENABLE_TOOL_SEARCH: "false" },
      config: {
        agent: {
          permission_mode: "acceptEdits",
          allowed_tools: ["ListAgents"],
          args: ["--disallowedTools", "WebFetch"],
        },
      },
      scenes: [
        {
          cue: "# Plan this goal",
          steps: [cosawTool("phase_add", { phase: "1", slug: "a", brief: "A task." }), say("Planned.")],
        },
        {
          cue: "## Brief\n\nA task.",
          steps: [{ tool: "Write", input: { file_path: "a", content: "a" } }, ...finish("Finish")],
        },
      ],
    });
    writeFiles(box.home, { ".claude/settings.json": '{"permissions": {"defaultMode": "plan"}}' });

    expect(await box.cosaw("run", "a goal")).toMatchObject({ status: "merged" });

    const watched = /Worktree|PlanMode|AskUser|^Workflow|ListAgents|^Web/;
    const offered = box.requests.flatMap(({ tools }) => tools.filter((tool) => watched.test(tool)));
    expect(new Set(offered)).toEqual(new Set(["ListAgents", "WebSearch"]));
  });
});

describe.concurrent("what an agent leaves", () => {
  test("closing a working agent counts its last cost, and its successor's cost is added", async () => {
    const [fortyCents, neverAnswered] = [{ ...bash("true"), tokens: 100_000 }, () => new Promise(() => {})];
    await using box = await createSandbox({ scenes: [{ cue: "Spend.", steps: [fortyCents, neverAnswered] }] });
    // Only the statusline's first call arrives, as when a fast tool loop postpones the rest.
    const once = '[ "$1" != statusline ] || [ "$(grep -c read_at "$2/signals.json")" = 0 ] || exit 0';
    writeFiles(box.home, { "cosaw-mcp": `#!/bin/sh\n${once}\nexec '${box.binary}' "$@"\n` });
    box.env.COSAW_MCP_BIN = join(box.home, "cosaw-mcp");
    const closeAtRequest = async (count) => {
      await until("the request that hangs", () => box.requests.length === count);
      return (await box.cosaw("task-close", "phase-1-a", "--force")).cost_usd;
    };

    await box.cosaw("task-launch", ".", "1", "a", "Spend.");
    expect(await closeAtRequest(2)).toBeCloseTo(0.4, 1);
    // As on another host, only the record knows the cost so far.
    for (const file of ["signals.json", "cost.json"]) rmSync(join(box.env.COSAW_HOME, "sessions/phase-1-a", file));
    await box.cosaw("task-retry", "phase-1-a");
    expect(await closeAtRequest(4)).toBeCloseTo(0.8, 1);
  });

  test.each(["gc", "workflow-resume", "the supervisor"])(
    "once COSAW_HOME is deleted, %s ends the agent and saves its work",
    async (who) => {
      await using box = await createSandbox({
        scenes: [{ cue: "Work.", steps: [bash("echo draft > work.txt; git add -A; touch ~/working; sleep 600")] }],
      });
      const task = await box.cosaw("task-launch", ".", "1", "a", "Work.");
      await until("it to work", () => existsSync(join(box.home, "working")));
      const elsewhere = await box.attempt(["gc"], { env: { COSAW_HOME: join(box.home, "another") } });
      expect([JSON.parse(elsewhere.stdout).processes, isRunning(task.pid)]).toEqual([[], true]);
      const supervisor = (await box.tmux.listPanes()).find(({ session }) => session !== task.session);
      if (who !== "the supervisor") process.kill(-supervisor.pid, "SIGKILL");

      renameSync(box.env.COSAW_HOME, join(box.home, "trash"));

      if (who === "gc") expect((await box.cosaw("gc")).kept.join()).toContain(`is on ${task.branch}`);
      if (who === "workflow-resume") {
        await box.cosaw("workflow-resume", task.workflow_id);
        expect(isRunning(task.pid)).toBe(false);
        await box.cosaw("workflow-cancel", task.workflow_id);
      }
      await until("every process to be gone", async () => (await box.processes()).length === 0);
      expect(await box.git("show", `${task.branch}:work.txt`, `${task.branch}:README.md`)).toBe("draft\n# Sample");
    },
  );
});
