import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ALLOW_LIST, bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";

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
