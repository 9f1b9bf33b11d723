import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../../../src/cosaw/demo/scenes.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, createSandbox, FINISH_UNCHANGED, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const plan = (brief = "the brief") => [{ phase: 1, slug: "a", brief }];
const NOTIFY = ["sh", "-c", 'echo "$COSAW_STATUS" >> ~/notified'];
const notified = (box) => readFileSync(join(box.home, "notified"), "utf8");

describe.concurrent("self-healing", () => {
  test("an agent that is killed mid-tool resumes its conversation in its worktree, and its tool is ended", async () => {
    await using box = await createSandbox({
      scenes: [
        { cue: "the brief", steps: [bash("echo before > first"), bash("touch ~/working; sleep 600")] },
        { cue: "process was restarted", steps: [bash("cp first second"), ...finish("Finish")] },
      ],
    });
    const { id } = await box.startPlan(plan());
    await until("the tool", () => existsSync(join(box.home, "working")));
    process.kill((await box.cosaw("task-status", "phase-1-a")).pid, "SIGKILL");

    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    expect([box.read("second"), box.timesTold("the brief\n", "process was restarted")]).toEqual(["before\n", 1]);
    expect(await box.events(id, "restart")).toMatchObject([{ status: "resumed" }]);
    expect(await box.processes()).toEqual([]);
  });

  test("an agent that is killed at its very first request still does its brief", async () => {
    const script = play([
      {
        cue: /the brief|process was restarted/,
        within: "the brief",
        steps: [bash("touch done"), ...finish("Finish")],
      },
    ]);
    let killed = false;
    await using box = await createSandbox({
      async script(request) {
        if (killed) return script(request);
        killed = true;
        process.kill((await box.tmux.listPanes()).find(({ session }) => session === "phase-1-a").pid, "SIGKILL");
        return say("Never heard");
      },
    });
    expect([(await box.runPlan(plan())).status, box.has("done")]).toEqual(["merged", true]);
  });

  test("an agent that keeps dying fails its task, with its work kept", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    const workflow = await box.runPlan(plan("RUN: touch kept; kill -9 $PPID"));
    expect(workflow).toMatchObject({ status: "failed", reason: expect.stringContaining("kept dying") });
    expect(await box.git("ls-tree", "--name-only", `cosaw/${workflow.id}/task/1-a`, "kept")).toBe("kept");
  });

  test("an agent that stops unfinished is nudged twice, then flagged, and a message sets it going", async () => {
    await using box = await createSandbox({
      config: { notify: NOTIFY },
      scenes: [{ cue: "Just finish.", steps: FINISH_UNCHANGED }],
    });
    const flagged = await box.runPlan(plan());
    expect(flagged).toMatchObject({
      status: "needs_input",
      reason: expect.stringMatching(/2 nudges did not help/),
    });
    expect(box.timesTold("not reported complete")).toBe(2);
    await box.cosaw("task-send", "phase-1-a", "Just finish.");
    expect(await box.cosaw("workflow-wait", flagged.id)).toMatchObject({ status: "merged" });
    expect(notified(box)).toBe("needs_input\nmerged\n");
  });

  test("an overload backs off and continues, holds new launches meanwhile, and spends no attempt", async () => {
    const script = play([{ cue: /the brief|should have passed/, steps: FINISH_UNCHANGED }]);
    let overloaded = true;
    await using box = await createSandbox({
      script: (request) => (overloaded ? { status: 529 } : script(request)),
    });
    const first = await box.startPlan(plan());
    await box.taskBecomes("phase-1-a", "idle", /Backing off.*529/);
    overloaded = false;
    const second = await box.startPlan([{ phase: 2, slug: "b", brief: "the brief" }]);
    for (const { id } of [first, second]) {
      expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    }
    const [[continued], [started]] = [
      await box.events(first.id, "carry_on"),
      await box.events(second.id, "task_status"),
    ];
    expect(started.at > continued.at).toBe(true);
    expect(await box.cosaw("task-status", "phase-1-a")).toMatchObject({ attempts: 1 });
  });

  test("a usage limit pauses work until it resets, with no key pressed at its dialog, and restarts are staggered", async () => {
    // Each waits for the other, since an agent that has already been closed holds nobody back.
    const meet = bash("touch ~/$COSAW_SESSION; until [ -e ~/phase-1-a -a -e ~/phase-2-b ]; do sleep 0.05; done");
    const script = play([{ cue: "usage limit that paused it", steps: [meet, ...FINISH_UNCHANGED] }]);
    let resets: number;
    await using box = await createSandbox({
      env: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "sk-ant-oat01-made-up" },
      script(request) {
        if (request.turns.some(({ text }) => text.includes("usage limit that paused it"))) return script(request);
        resets ??= Math.ceil(Date.now() / 1000) + 10;
        const limit = {
          status: "rejected",
          reset: resets,
          "representative-claim": "five_hour",
          "5h-reset": resets,
          "5h-utilization": "1.0",
        };
        return {
          status: 429,
          headers: Object.fromEntries(
            Object.entries(limit).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, `${value}`]),
          ),
        };
      },
    });
    const { id } = await box.startPlan([...plan(), { phase: 2, slug: "b", brief: "the brief" }]);
    await box.taskBecomes("phase-1-a", "idle", /usage limit until/);
    expect(await box.cosaw("workflow-get", id)).toMatchObject({
      status: "running",
      reason: expect.stringContaining("usage limit"),
    });
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    const [first, second] = (await box.events(id, "resume_after_limit")).map(({ at }) => Date.parse(at));
    expect(first).toBeGreaterThanOrEqual(resets * 1000);
    expect(second - first).toBeGreaterThan(2900);
    expect((await box.cosaw("task-list")).map(({ attempts }) => attempts)).toEqual([1, 1]);
  });

  test("a rejected key is needs_input", async () => {
    await using box = await createSandbox({
      script: () => ({ status: 401 }),
      env: { CLAUDE_CODE_MAX_RETRIES: "0" },
    });
    expect(await box.runPlan(plan())).toMatchObject({
      status: "needs_input",
      reason: expect.stringMatching(/not logged in.*401/),
    });
  });

  test("a stalled agent is restarted once, then flagged", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { timeouts: { stall: 1 } } });
    const workflow = await box.runPlan(plan("RUN: sleep 600"));
    expect(workflow).toMatchObject({
      status: "needs_input",
      reason: expect.stringMatching(/Stalled.*also after a restart/),
    });
    expect(await box.events(workflow.id, "unstall")).toHaveLength(1);
  });

  test("an interrupted turn, which fires no hook, is noticed on the screen", async () => {
    await using box = await createSandbox({
      scenes: [
        { cue: "the brief", steps: [bash("touch ~/working; sleep 600")] },
        { cue: "not reported complete", steps: FINISH_UNCHANGED },
      ],
    });
    const { id } = await box.startPlan(plan());
    await until("the tool", () => existsSync(join(box.home, "working")));
    await box.cosaw("task-keys", "phase-1-a", "Escape");
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
  });

  test("a question goes to the main session, even one that is at work, whose answer gets back without troubling the person", async () => {
    await using box = await createSandbox({
      config: { notify: NOTIFY },
      scenes: [
        {
          cue: "# Plan this goal",
          steps: [
            cosawTool("phase_add", { phase: 1, slug: "a", brief: "Pick a store." }),
            cosawTool("workflow_run"),
            bash(
              "until grep -qs Which $(git rev-parse --git-common-dir)/cosaw/workflows/*/bus/inbox/main.jsonl; do sleep 0.05; done",
            ),
          ],
        },
        {
          cue: "is blocked and asks",
          steps: [cosawTool("task_send", { session: "phase-1-a", text: "Use SQLite." }), say("Answered.")],
        },
        {
          cue: "## Brief\n\nPick a store.",
          steps: [cosawTool("report_blocked", { reason: "Which database?" }), say("Waiting.")],
        },
        { cue: "Message from main:\n\nUse SQLite.", steps: FINISH_UNCHANGED },
      ],
    });
    expect(await box.cosaw("run", "a goal")).toMatchObject({ status: "merged" });
    expect([box.timesTold("cosaw_task_send):\n\nWhich database?"), notified(box)]).toEqual([1, "merged\n"]);
  });

  test("a question in a dialog reaches the person; a message waits, and keys answer it", async () => {
    const options = ["SQLite", "Postgres"].map((label) => ({ label, description: label }));
    const ask = {
      tool: "AskUserQuestion",
      input: { questions: [{ question: "Which database?", header: "DB", options, multiSelect: false }] },
    };
    await using box = await createSandbox({
      config: { agent: { permission_mode: "acceptEdits", allowed_tools: ["AskUserQuestion"] } },
      scenes: [{ cue: "the brief", steps: [ask, ...FINISH_UNCHANGED] }],
    });
    const asked = await box.runPlan(plan());
    expect(asked.reason).toMatch(/Which database\? \(1: SQLite, 2: Postgres\).*task-keys/);
    await until("the dialog", async () => (await box.cosaw("task-status", "phase-1-a")).screen.includes("2. Postgres"));
    await box.cosaw("task-send", "phase-1-a", "Not an answer");
    await box.cosaw("task-keys", "phase-1-a", "Down", "Enter");
    await box.taskBecomes("phase-1-a", "merged");
    expect([box.timesTold('"Which database?"="Postgres"'), box.timesTold("Not an answer")]).toEqual([1, 1]);
  });

  test("a main session whose MCP server is killed gets it back, and plans", async () => {
    const killServer = bash(
      `kill -9 $(sed -n 's/.*"server_pid": \\([0-9]*\\).*/\\1/p' $COSAW_HOME/sessions/$COSAW_SESSION/signals.json)`,
    );
    await using box = await createSandbox({
      scenes: [
        { cue: "# Plan this goal", steps: [killServer, say("My tools are gone.")] },
        {
          cue: "tools had stopped answering",
          steps: [cosawTool("phase_add", { phase: "1", slug: "a", brief: "A task." }), say("Planned.")],
        },
        { cue: "## Brief\n\nA task.", steps: FINISH_UNCHANGED },
      ],
    });
    expect(await box.cosaw("run", "a goal")).toMatchObject({ status: "merged" });
  });

  test("work that the repo's own Stop hook asks for is merged too", async () => {
    const command = `[ -e formatted ] || { sleep 1; echo '{"decision": "block", "reason": "FORMAT IT"}'; }`;
    await using box = await createSandbox({
      files: {
        ".claude/settings.json": JSON.stringify({
          hooks: { Stop: [{ hooks: [{ type: "command", command }] }] },
        }),
      },
      scenes: [
        { cue: "FORMAT IT", steps: [bash("touch formatted"), ...finish("Finish")] },
        { cue: "the brief", steps: finish("Finish") },
      ],
    });
    expect([(await box.runPlan(plan())).status, box.has("formatted")]).toEqual(["merged", true]);
  });

  test("a main session that plans nothing fails the workflow", async () => {
    await using box = await createSandbox({ script: () => say("I cannot see how.") });
    const { code, stdout } = await box.attempt(["run", "a goal"]);
    expect([code, JSON.parse(stdout).reason]).toEqual([
      1,
      'The main session ended with no phases. It said: "I cannot see how."',
    ]);
    expect(await box.processes()).toEqual([]);
  });

  test("a budget stops the workflow, and raising it lets the work go on", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { budget_usd: 0.01 } });
    const stopped = await box.runPlan([
      ...plan("RUN: touch one"),
      { phase: 2, slug: "b", brief: "RUN: touch two", after: [1] },
    ]);
    expect(stopped).toMatchObject({
      status: "failed",
      cost_usd: 0.02,
      reason: expect.stringContaining("passed the budget"),
    });
    await box.configure({ budget_usd: 1 });
    await box.cosaw("workflow-run", stopped.id);
    expect([(await box.cosaw("workflow-wait", stopped.id)).status, box.has("one"), box.has("two")]).toEqual([
      "merged",
      true,
      true,
    ]);
  });

  test("deleting the repo stops its agents", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    await box.startPlan(plan("RUN: sleep 600"));
    await box.taskBecomes("phase-1-a", "running");
    renameSync(box.repo, join(box.home, "trash"));
    await until("every process to end", async () => (await box.processes()).length === 0);
    expect(existsSync(box.repo)).toBe(false);
  });

  test("a deadline stops the workflow", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { timeouts: { workflow: 1 } } });
    expect(await box.runPlan(plan("RUN: sleep 600"))).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("deadline"),
    });
  });

  test("Ctrl-C detaches from a run, which goes on, also through the death of tmux", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    const running = box.spawn(
      "run",
      "--plan",
      box.planFile(plan("RUN: until [ -e ~/go ]; do sleep 0.05; done; touch done")),
    );
    await box.taskBecomes("phase-1-a", "running");
    running.kill("SIGINT");
    const { id } = await running.stdout.json();
    expect(await running.stderr.text()).toMatch(
      new RegExp(`Detached.*\n.*workflow-wait ${id}\n.*workflow-cancel ${id}`),
    );

    process.kill(Number(await box.tmux.call([["display-message", "-p", "#{pid}"]])), "SIGKILL");
    writeFileSync(join(box.home, "go"), "");
    expect([(await box.cosaw("workflow-wait", id)).status, box.has("done")]).toEqual(["merged", true]);
    expect(await box.processes()).toEqual([]);
  });
});

test.concurrent("a supervisor of an earlier release is replaced, and the agent works on", async () => {
  await using box = await createSandbox({ claude: fakeAgent() });
  const brief = "RUN: touch ~/working; until [ -e ~/go ]; do sleep 0.05; done; touch work";
  const { id } = await box.startPlan([{ phase: 1, slug: "a", brief }]);
  await until("the agent to work", () => existsSync(join(box.home, "working")));
  const supervisors = async () =>
    (await box.tmux.listPanes()).filter(({ session }) => session.startsWith("cosaw-supervisor")).map(({ pid }) => pid);
  const [earlier] = await supervisors();
  const folder = join(box.repo, ".git/cosaw/supervisors");
  rmSync(join(folder, readdirSync(folder)[0], "release"));

  await box.cosaw("workflow-get", id);
  expect(await supervisors()).toHaveLength(1);
  expect(await supervisors()).not.toContain(earlier);
  writeFileSync(join(box.home, "go"), "");
  expect((await box.cosaw("workflow-wait", id)).status).toBe("merged");
  expect(await box.events(id, "restart")).toEqual([]);
});
