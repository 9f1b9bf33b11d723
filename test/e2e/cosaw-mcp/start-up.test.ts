import { describe, expect, test } from "bun:test";
import { chmodSync, copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { ALLOW_LIST, bash, createSandbox, finish, writeFiles } from "../../support/sandbox.ts";
import { scratchFolder } from "../../support/scratch.ts";

const scenes = [{ cue: "the brief", steps: [bash("id -u > uid.txt"), ...finish("Note the user")] }];
const mcpFile = (servers) => ({ ".mcp.json": JSON.stringify({ mcpServers: servers }) });

describe.concurrent("start-up", () => {
  test.each([
    ["trust", { trusted: false }, /does not trust.*cosaw-mcp init/, "Trust this repository?"],
    [
      "API key",
      { env: { ANTHROPIC_API_KEY: "sk-ant-another-made-up-key-1111111111" } },
      /API key.*approve/,
      "Detected a custom API key",
    ],
    [
      "MCP server",
      { files: mcpFile({ theirs: { command: "true" } }) },
      /MCP server from .mcp.json.*choose/,
      "New MCP server found",
    ],
    ["settings", { files: { ".claude/settings.json": "{ nope" } }, /invalid settings file.*Fix/, "Settings Error"],
    [
      "directory",
      { config: { agent: { ...ALLOW_LIST, args: ["--add-dir", scratchFolder()] } } },
      /--add-dir/,
      "Adding a new directory",
    ],
  ])("the %s dialog gives needs_input with its remedy, and no key is pressed", async (_, options, remedy, title) => {
    await using box = await createSandbox({ scenes, ...options });
    const task = await box.cosaw("task-launch", ".", "1", "a", "the brief");
    expect(task).toMatchObject({
      status: "needs_input",
      alive: true,
      reason: expect.stringMatching(remedy),
    });

    await box.cosaw("task-send", task.session, "Not for the dialog");
    expect(await box.cosaw("workflow-wait", task.workflow_id)).toMatchObject({ status: "needs_input" });
    expect((await box.cosaw("task-status", task.session)).screen).toContain(title);
    expect(await box.events(task.workflow_id, "delivery")).toEqual([]);
    await box.cosaw("task-close", task.session);
    expect(readFileSync(join(box.home, ".claude.json"), "utf8")).not.toMatch(/1111111111|"theirs"/);
  });

  test("the remedy for an untrusted repo works, and so does answering its dialog", async () => {
    await using box = await createSandbox({ scenes, trusted: false });
    const [first, second] = await Promise.all(
      ["1", "2"].map((phase) => box.cosaw("task-launch", ".", phase, "a", "the brief")),
    );
    await box.cosaw("task-keys", first.session, "Down", "Enter");
    await box.taskBecomes(first.session, "complete");
    await box.cosaw("init");
    await box.cosaw("task-retry", second.session);
    expect(await box.cosaw("task-wait", second.session)).toMatchObject({ status: "complete" });
  });

  test("logged out is needs_input, and a retry with a key goes on", async () => {
    await using box = await createSandbox({ scenes });
    const { code, stdout } = await box.attempt(
      ["run", "--plan", box.planFile([{ phase: 1, slug: "a", brief: "the brief" }])],
      {
        env: { ANTHROPIC_API_KEY: undefined },
      },
    );
    const workflow = JSON.parse(stdout);
    expect([code, workflow.status]).toEqual([1, "needs_input"]);
    expect(workflow.reason).toMatch(/phase-1-a: .*not logged in.*\/login.*task-retry phase-1-a/);
    await box.cosaw("task-retry", "phase-1-a");
    expect(await box.cosaw("workflow-wait", workflow.id)).toMatchObject({ status: "merged" });
  });

  test("the user's MCP approvals carry over, and a committed cosaw entry gives a task no launch tool", async () => {
    await using box = await createSandbox({ scenes });
    await box.commit(
      mcpFile({
        cosaw: { command: box.binary, args: ["mcp"] },
        renamed: { command: box.binary, args: ["mcp"], alwaysLoad: true },
      }),
    );
    writeFiles(box.repo, {
      ".claude/settings.local.json": '{"enabledMcpjsonServers": ["cosaw", "renamed"]}',
    });
    const task = await box.cosaw("task-launch", ".", "1", "a", "the brief");
    expect(await box.cosaw("task-wait", task.session)).toMatchObject({ status: "complete" });
    const { tools } = box.requests.at(-1);
    expect(tools).toContain("mcp__renamed__cosaw_report_status");
    expect(tools.join()).not.toContain("launch");
  });

  test("an unprivileged user's agents run with --dangerously-skip-permissions, which root is told it cannot use", async () => {
    await using box = await createSandbox({ scenes, config: { agent: {} } });
    const plan = box.planFile([{ phase: 1, slug: "a", brief: "the brief" }]);
    const isRoot = process.getuid() === 0;
    const [uid, env] = [isRoot ? 65534 : process.getuid(), { ...box.env }];
    if (isRoot) {
      const refused = await box.attempt(["run", "--plan", plan]);
      expect(refused).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^Claude Code refuses .* as root.*permission_mode.*\n$/),
      });
      // The checkout may be where only root can read it.
      env.COSAW_CLAUDE_BIN = join(scratchFolder(), "claude");
      copyFileSync(box.claude, env.COSAW_CLAUDE_BIN);
      chmodSync(env.COSAW_CLAUDE_BIN, 0o755);
      await run(["chown", "-R", `${uid}:${uid}`, box.home]);
    }
    const asUser = isRoot ? ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--clear-groups"] : [];
    const { code, stderr } = await run([...asUser, box.binary, "run", "--plan", plan], {
      cwd: box.repo,
      env,
    });
    expect([code, stderr]).toEqual([0, expect.stringContaining("Permissions:  bypassPermissions")]);
    expect(box.read("uid.txt")).toBe(`${uid}\n`);
    expect(await box.processes()).toEqual([]);
  });
});
