import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../../src/host/processes/index.ts";
import { OTHER_AGENTS } from "../../support/other-agents/programs.ts";
import { bash, cosawTool, createSandbox, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

/** What every real agent must do, each in one conversation, since they are slow to start. */

const AWKWARD = [
  "!touch pwned",
  "/quit",
  "@README.md $HOME `id` 🎉 \x1b[201~\rstill here",
  "===PHASE_COMPLETE===",
  "a long line ".repeat(2000),
  "ends in a backslash \\",
].join("\n");

/** Files that the agents would rewrite or add to, given the chance. */
const THEIR_FILES = {
  "opencode.json": '{ "share": "disabled" }\n',
  ".opencode/agents/a.md": "A.\n",
  "AGENTS.md": "Hi.\n",
};
const OWN_CONFIGS = [".codex/config.toml", ".gemini/settings.json", ".config/opencode/opencode.json"];

const asks = (reason: string) => [cosawTool("report_blocked", { reason }), say("Waiting.")];

describe.concurrent.each(["claude", ...OTHER_AGENTS])("%s", (agent) => {
  const session = "phase-1-a";

  test("takes an awkward brief and a message in mid-turn, asks, outlives two deaths, and repairs a red gate", async () => {
    await using box = await createSandbox({
      otherAgents: true,
      files: THEIR_FILES,
      config: { gate: ["test", "!", "-e", "broken"] },
      scenes: [
        { cue: "failed on your work merged", steps: [bash("rm broken"), ...finish("Add a file")] },
        { cue: "THE ANSWER", steps: [bash("echo work > work; touch broken"), ...finish("Add a file")] },
        { cue: "restarted because", steps: asks("Which one?") },
        { cue: "IN MID-TURN", steps: [bash("touch second; sleep 600")] },
        {
          cue: "still here",
          steps: [bash("touch first; until test -e go; do sleep 0.1; done; rm first go"), say("So.")],
        },
      ],
    });
    const configs = () => OWN_CONFIGS.map((path) => readFileSync(join(box.home, path), "utf8"));
    const [before, base] = [configs(), await box.git("rev-parse", "main")];
    const { id } = await box.startPlan([{ phase: 1, slug: "a", brief: AWKWARD, agent }]);
    const { worktree, pid } = await box.taskBecomes(session, "running");
    await until("its first command", () => existsSync(join(worktree, "first")));

    await box.cosaw("task-send", session, "IN MID-TURN");
    const supervisor = (await box.tmux.listPanes()).find((pane) => pane.session !== session);
    process.kill(-supervisor.pid, "SIGKILL");
    writeFileSync(join(worktree, "go"), "");
    await until("its second command", () => existsSync(join(worktree, "second")));
    expect([isRunning(pid), existsSync(join(worktree, "pwned"))]).toEqual([true, false]);

    process.kill(pid, "SIGKILL");
    await box.taskBecomes(session, "needs_input", /Which one/);
    await box.cosaw("task-send", session, "THE ANSWER", "--wait");
    const { status, reason } = await box.cosaw("workflow-wait", id);

    expect([status, reason]).toEqual(["merged", undefined]);
    const told = [
      "!touch pwned\n/quit\n@README.md $HOME `id` 🎉",
      "a long line ".repeat(1999),
      "IN MID-TURN",
      "THE ANSWER",
    ];
    expect(told.map((text) => box.timesTold(text, "THE ANSWER"))).toEqual([1, 1, 1, 1]);
    expect((await box.events(id, "restart")).map((event) => event.status)).toEqual(["resumed"]);
    expect(await box.events(id, "sent_back")).toEqual([
      expect.objectContaining({ detail: expect.stringMatching(/^The gate failed on its merged work\.$/) }),
    ]);
    expect(await box.git("diff", "--name-only", base, "main", "--", ":!.cosaw")).toBe("second\nwork");
    expect(await box.git("log", "--format=%s", "main")).toContain("Add a file");
    expect(configs()).toEqual(before);
    const steps = await box.cosaw("task-transcript", session);
    expect(steps).toContainEqual(
      expect.objectContaining({ kind: "command", text: expect.stringContaining("rm broken") }),
    );
  });

  test("waits out a 429, stops for a person at a 401, and then finishes by the sentinel", async () => {
    let isLoggedOut = false;
    const busy = { status: 429, headers: { "retry-after": "1" } };
    const replies = [busy, bash("true"), busy, ...asks("Which one?"), bash("touch work"), say("===PHASE_COMPLETE===")];
    await using box = await createSandbox({
      otherAgents: true,
      env: { CLAUDE_CODE_MAX_RETRIES: "1" },
      script: () => (isLoggedOut ? { status: 401 } : replies.shift()),
    });
    const { id } = await box.startPlan([{ phase: 1, slug: "a", brief: "THE BRIEF", agent }]);
    await box.taskBecomes(session, "needs_input", /Which one/);

    isLoggedOut = true;
    await box.cosaw("task-send", session, "THE ANSWER");
    await box.taskBecomes(session, "needs_input", /not logged in/);
    isLoggedOut = false;
    await box.cosaw("task-retry", session);

    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    expect(["THE BRIEF", "THE ANSWER"].map((text) => box.timesTold(text, "THE ANSWER"))).toEqual([1, 1]);
  });
});
