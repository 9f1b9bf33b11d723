import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { USAGE_LIMIT } from "../../support/other-agents/apis.ts";
import { OTHER_AGENTS } from "../../support/other-agents/programs.ts";
import { bash, cosawTool, createSandbox, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const firstToBeTold = (box, text) =>
  box.requests.find(({ turns }) => turns.some((turn) => turn.text.includes(text))).agent ?? "claude";

describe.concurrent("several agents", () => {
  test("Claude Code plans, three others work and Codex reviews, all in the sandbox", async () => {
    const workers = { cheap: "codex", gemini: "gemini", opencode: "opencode" };
    await using box = await createSandbox({
      otherAgents: true,
      config: {
        sandbox: true,
        gate: ["true"],
        agents: { cheap: { kind: "codex", model: "small", description: "For easy phases" } },
        roles: { reviewer: "codex" },
      },
      scenes: [
        {
          cue: "# Plan this goal",
          steps: [
            ...Object.keys(workers).map((agent, index) =>
              cosawTool("phase_add", { phase: `${index}`, slug: agent, brief: `Write ${agent}.`, agent, after: [] }),
            ),
            cosawTool("workflow_run"),
            say("Running."),
          ],
        },
        ...Object.keys(workers).map((name) => ({
          cue: `Write ${name}.`,
          steps: [bash(`test -d /run/cosaw/git && echo ${name} > ${name}`), ...finish(`Add ${name}`)],
        })),
      ],
    });
    // With no model named, Codex calls its tools from a script.
    const codexConfig = join(box.home, ".codex/config.toml");
    writeFileSync(codexConfig, readFileSync(codexConfig, "utf8").replace(/^model = .*/, ""));

    const workflow = await box.cosaw("run", "Three files");

    expect(workflow).toMatchObject({ status: "merged", sandboxed: true, unpriced: true, refused_hosts: [] });
    expect(Object.keys(workers).map(box.read)).toEqual(["cheap\n", "gemini\n", "opencode\n"]);
    const prompts = ["# Plan this goal", "# Phase 0", "# Phase 1", "# Phase 2", "# Review this work"];
    expect(prompts.map((text) => firstToBeTold(box, text))).toEqual(["claude", ...Object.values(workers), "codex"]);
    expect(box.timesTold("For easy phases", "# Plan this goal")).toBe(1);
    expect(box.requests.some(({ model }) => model === "small")).toBe(true);
  });

  test("at a usage limit, the fallback takes over with the work and the messages", async () => {
    await using box = await createSandbox({
      otherAgents: true,
      config: { agents: { first: { kind: "codex", fallback: "claude" } } },
      scenes: [
        {
          cue: "A MESSAGE",
          steps: [({ agent }) => (agent ? USAGE_LIMIT : bash("cp half whole")), ...finish("Add both")],
        },
        {
          cue: "THE BRIEF",
          steps: [bash("echo half > half"), cosawTool("report_blocked", { reason: "So?" }), say("So?")],
        },
      ],
    });
    const { id } = await box.startPlan([{ phase: 1, slug: "a", brief: "THE BRIEF" }], "--agent", "first");
    await box.taskBecomes("phase-1-a", "needs_input");
    await box.cosaw("task-send", "phase-1-a", "A MESSAGE");

    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    expect([box.read("whole"), (await box.cosaw("task-status", "phase-1-a")).agent]).toEqual(["half\n", "claude"]);
    expect((await box.attempt(["report", id])).stdout).toContain("went on with claude, at a usage limit");
    expect(["THE BRIEF", "A MESSAGE"].map((text) => box.timesTold(text))).toEqual([1, 1]);
  });

  test.each(OTHER_AGENTS)("%s goes on after its context is full", async (agent) => {
    let isFull = false;
    await using box = await createSandbox({
      otherAgents: true,
      script({ turns }) {
        const said = turns.at(-1).text;
        if (!isFull) {
          isFull = true;
          return { ...say("Full."), tokens: { codex: 215_000, opencode: 160_000, gemini: 510_000 }[agent] };
        }
        if (said.includes("cosaw_report_handoff") && !said.includes("## Brief"))
          return cosawTool("report_handoff", { notes: "THE HANDOFF" });
        if (/"recorded"/.test(said)) return say("Handed off.");
        return said.includes("made it") ? say("===PHASE_COMPLETE===") : bash("touch work; echo made it");
      },
    });
    const { status, reason } = await box.runPlan([{ phase: 1, slug: "a", brief: "THE BRIEF", agent }]);
    expect(status, reason).toBe("merged");
    const { compactions, migrations } = await box.cosaw("context-status", "phase-1-a");
    expect([compactions, migrations]).toEqual(agent === "gemini" ? [0, 1] : [1, 0]);
  });

  test("any ACP agent can be named by its command, and a person can approve, interrupt and type in its pane", async () => {
    await using box = await createSandbox({
      otherAgents: true,
      env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
      scenes: [
        { cue: "TYPED WORDS", steps: [say("===PHASE_COMPLETE===")] },
        { cue: "NOT THAT", steps: [bash("touch other; sleep 600"), say("Stopped.")] },
        { cue: "THE BRIEF", steps: [bash("touch work"), say("Stopped.")] },
      ],
    });
    await box.configure({
      agent: { kind: "acp", command: [box.env.COSAW_GEMINI_BIN, "--acp"], permission_mode: "default" },
    });
    const { session, worktree } = await box.cosaw("task-launch", ".", "1", "a", "THE BRIEF");
    await box.taskBecomes(session, "needs_input", /touch work/);
    const pane = (await box.tmux.listPanes()).find((each) => each.session === session).id;
    await box.tmux.sendKeys(pane, "NOT THAT 1\r");
    await box.taskBecomes(session, "needs_input", /touch other/);
    expect(existsSync(join(worktree, "work"))).toBe(false);
    await box.cosaw("task-keys", session, "1");
    await until("its command", () => existsSync(join(worktree, "other")));
    await box.cosaw("task-keys", session, "Escape");
    await box.taskBecomes(session, "idle");
    await box.tmux.sendKeys(pane, "TYPED WORDS\r");
    expect((await box.taskBecomes(session, "complete")).screen).toMatch(/❯ TYPED WORDS.*● ===PHASE_COMPLETE===/s);
  });
});

test("on a host with only Codex, init names it, and doctor is content", async () => {
  await using box = await createSandbox({
    otherAgents: true,
    env: { COSAW_CLAUDE_BIN: "not-installed", COSAW_GEMINI_BIN: undefined, COSAW_OPENCODE_BIN: undefined },
  });
  await box.git("rm", "-q", ".cosaw/config.json");
  expect((await box.cosaw("init")).next).toContain("`codex mcp add cosaw -- ");
  expect(JSON.parse(box.read(".cosaw/config.json")).agent).toEqual({ kind: "codex" });
  expect((await box.cosaw("doctor")).checks).toContainEqual(expect.objectContaining({ name: "codex", status: "ok" }));
});
