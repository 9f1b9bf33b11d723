import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../../../src/cosaw/demo/scenes.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const plan = (brief: string, slug = "a") => [{ phase: 1, slug, brief }];
const waitFor = (file: string) => `until test -e ~/${file}; do sleep 0.05; done`;
const ownConfig = (box, config) => writeFiles(box.home, { ".config/cosaw/config.json": JSON.stringify(config) });
const workflowIs = (box, id, wanted) =>
  until(`${id} to be ${JSON.stringify(wanted)}`, async () => {
    const workflow = await box.cosaw("workflow-get", id);
    return Bun.deepMatch(wanted, workflow) ? workflow : Bun.sleep(200);
  });
const isParked = (box, session) =>
  until(`${session} to be parked`, async () => {
    const { parked, alive } = await box.cosaw("task-status", session);
    return (parked && !alive) || Bun.sleep(200);
  });

describe.concurrent("a night's work", () => {
  test("the backlog keeps its order, and what fails or waits holds up only those that named it", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { max_attempts: 1, gate: ["test", "!", "-e", "broken"] },
    });
    const queue = (id, brief, ...flags) =>
      box.cosaw("run", "--plan", box.planFile(plan(brief, id)), "--id", id, ...flags);
    await queue("first", `RUN: ${waitFor("go")}; echo first >> log`, "--queue");
    await queue("asks", "BLOCK", "--queue");
    await queue("fails", "RUN: touch broken", "--queue");
    await queue("needs", "RUN: echo needs >> log", "--after", "fails");
    await queue("second", "RUN: echo second >> log", "--queue");
    await queue("dropped", "RUN: echo dropped >> log", "--queue");
    expect(await queue("urgent", "RUN: echo urgent >> log", "--queue")).toMatchObject({
      status: "open",
      queued: true,
      reason: "It is in the backlog, behind dropped.",
    });
    await box.taskBecomes("phase-1-first", "running");
    expect(await box.cosaw("workflow-move", "urgent", "1")).toMatchObject({ position: 1 });
    expect(await box.cosaw("workflow-cancel", "dropped")).toMatchObject({ status: "cancelled" });
    writeFileSync(join(box.home, "go"), "");

    expect(await box.cosaw("workflow-wait", "second")).toMatchObject({ status: "merged" });
    expect(box.read("log")).toBe("first\nurgent\nsecond\n");
    await workflowIs(box, "needs", { queued: true, reason: "It begins once fails has landed. That is failed." });
    for (const id of ["needs", "dropped"]) {
      await box.cosaw("workflow-run", id);
      expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    }
  });

  test("with room for one, a planner makes way for its task, a question is parked, and each resumes", async () => {
    const alive = [];
    await using box = await createSandbox({
      config: { max_agents: 1, timeouts: { park: 1 } },
      script(request) {
        alive.push(box.tmux.listPanes());
        return scenes(request);
      },
    });
    const scenes = play([
      {
        cue: "# Review this work",
        steps: [cosawTool("report_review", { verdict: "approve", summary: "Fine." }), say("Fine.")],
      },
      {
        cue: "# Plan this goal",
        steps: [
          cosawTool("phase_add", { phase: "1", slug: "a", brief: "Ask." }),
          cosawTool("workflow_run"),
          say("Running."),
        ],
      },
      { cue: "THE ANSWER", steps: [bash("cp draft whole"), ...finish("Add both")] },
      { cue: "Which?", within: "# Plan this goal", steps: [say("Only the person knows.")] },
      {
        cue: "## Brief",
        steps: [bash("echo draft > draft"), cosawTool("report_blocked", { reason: "Which?" }), say("Waiting.")],
      },
    ]);
    const { id } = await box.cosaw("run", "A goal", "--detach");
    await workflowIs(box, id, { status: "needs_input", need: { kind: "question" } });
    await isParked(box, "phase-1-a");
    expect(box.timesTold("Which?", "# Plan this goal")).toBeGreaterThan(0);

    await box.cosaw("task-send", "phase-1-a", "THE ANSWER", "--wait");
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    expect([box.read("whole"), box.timesTold("THE ANSWER", "## Brief")]).toEqual(["draft\n", 1]);
    const counts = (await Promise.all(alive)).map(
      (panes) => panes.filter(({ session }) => !session.includes("supervisor")).length,
    );
    expect(Math.max(...counts)).toBe(1);
  });

  test("a wait names what holds the room, and a pause parks at the turn's end until the workflow is run", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), config: { max_agents: 1 } });
    const { id } = await box.startPlan([
      ...plan(`RUN: echo saved > a; ${waitFor("go")}\nSTAY`),
      { phase: 2, slug: "b", brief: "RUN: touch b" },
    ]);
    const { worktree } = await box.taskBecomes("phase-1-a", "running");
    const other = await box.startPlan(plan("RUN: touch c", "c"));
    expect(other.reason).toContain("max_agents (1) is taken by phase-1-a");

    expect(await box.cosaw("workflow-pause", id)).toMatchObject({
      status: "needs_input",
      paused: true,
      need: { kind: "paused" },
    });
    expect(await box.cosaw("task-status", "phase-1-a")).toMatchObject({ alive: true, status: "running" });
    writeFileSync(join(box.home, "go"), "");
    expect(await box.cosaw("workflow-wait", other.id)).toMatchObject({ status: "merged" });
    expect((await box.cosaw("workflow-get", id)).phases.map(({ status }) => status)).toEqual(["idle", "pending"]);
    expect([await box.git("show", `refs/cosaw/${id}/reopened/1-a:a`), existsSync(worktree)]).toEqual(["saved", true]);

    await box.cosaw("workflow-run", id);
    await box.taskBecomes("phase-2-b", "merged");
  });

  test("a budget warns and then pauses, and only a larger one continues it", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    const phases = ["a", "b", "c", "d"].map((slug, index) => ({
      phase: index,
      slug,
      brief: `RUN: touch ${slug}`,
      after: index ? [index - 1] : [],
    }));
    const { id, ...paused } = await box.runPlan(phases, "--budget", "0.049");
    expect(paused).toMatchObject({ status: "needs_input", need: { kind: "budget" }, cost_usd: 0.06 });
    expect((await box.events(id, "budget_warning")).map(({ detail }) => detail)).toEqual([
      expect.stringContaining("80%"),
    ]);
    for (const flags of [[], ["--budget", "0.05"]])
      expect((await box.attempt(["workflow-run", id, ...flags])).code).toBe(1);
    await box.cosaw("workflow-run", id, "--budget", "1");
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
  });

  test("work that passes its budget in its last turn still lands", async () => {
    await using box = await createSandbox({
      scenes: [{ cue: "## Brief", steps: [bash("touch a"), bash(waitFor("go")), ...finish("Add a")] }],
    });
    const { id } = await box.startPlan(plan("Add a."), "--budget", "0.001");
    await workflowIs(box, id, { paused: true });
    writeFileSync(join(box.home, "go"), "");
    await workflowIs(box, id, { status: "merged" });
  });

  test("12 goals in two repos get through a question, a failure, a usage limit, a reboot and the daily cap", async () => {
    const posts = [];
    let refusals = 1;
    using webhook = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: async (request) =>
        refusals-- > 0 ? new Response("", { status: 503 }) : new Response(String(posts.push(await request.json()))),
    });
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { max_attempts: 1, gate: ["test", "!", "-e", "broken"] },
    });
    const settings = { max_agents: 3, notify_url: `${webhook.url}secret-path`, timeouts: { park: 1 } };
    ownConfig(box, { ...settings, daily_budget_usd: 0.15 });
    const second = join(box.home, "second");
    await box.git("clone", "-q", box.repo, second);
    const unusual = {
      2: "BLOCK",
      3: "RUN: touch broken",
      4: "LIMIT\n",
      5: `RUN: touch ~/halfway; ${waitFor("rebooted")}\n`,
    };
    for (let goal = 0; goal < 12; goal++) {
      const line = `RUN: ${waitFor("evening")}; grep -qx ${goal} log || echo ${goal} >> log`;
      const brief = goal === 2 || goal === 3 ? unusual[goal] : `${unusual[goal] ?? ""}${line}`;
      const flags = [
        "--repo",
        goal % 2 ? second : box.repo,
        "--id",
        `g${goal}`,
        "--queue",
        ...(goal === 7 ? ["--after", "g3"] : []),
      ];
      await box.cosaw("run", "--plan", box.planFile(plan(brief, `g${goal}`)), "--trust", ...flags);
    }
    writeFileSync(join(box.home, "evening"), "");

    await until("the middle of a turn", () => existsSync(join(box.home, "halfway")));
    await box.powerCut();
    writeFileSync(join(box.home, "rebooted"), "");
    await box.attempt(["status"]);
    const capped = await until("the daily cap", async () => {
      const all = await box.cosaw("workflow-list", "--all");
      const isStill = all.every(({ status }) => status !== "running");
      return isStill && all.some(({ reason }) => /daily budget/.test(reason)) ? all : Bun.sleep(500);
    });
    // A turn costs two cents, and at most one is in flight in each repo.
    expect(capped.reduce((sum, { cost_usd }) => sum + cost_usd, 0)).toBeWithin(0.15, 0.15 + 2 * 0.02);
    ownConfig(box, { ...settings, daily_budget_usd: 10 });

    const digest = await until("the digest", () => posts.find(({ event }) => event === "digest"));
    expect(digest.title).toMatch(/drained: 9 merged, 1 needs input, 1 failed, 1 not begun/);
    expect([box.read("log"), readFileSync(join(second, "log"), "utf8")]).toEqual(["0\n4\n6\n8\n10\n", "1\n5\n9\n11\n"]);
    expect(posts.filter(({ event }) => event !== "status").map(({ event }) => event)).toEqual([
      "budget_warning",
      "digest",
    ]);
    expect(new Set(posts.flatMap(({ workflows }) => (workflows.length === 1 ? workflows[0].id : []))).size).toBe(11);
    expect((await box.events("g4", "resume_after_limit")).length).toBe(1);
    const { stdout: report } = await box.attempt(["report"]);
    expect(report).toMatch(/9 merged/);
    expect(report).toMatch(/`g2`\): \*\*needs input.*Which way/);
    expect(report).toMatch(/`g7`\): \*\*not begun.*once g3 has landed. That is failed/);
    const found = await box.asUser(["grep", "-rl", "secret-path", box.repo, second, join(box.home, "cosaw")], {
      env: box.env,
    });
    expect(found.stdout).toBe("");
  });

  test("an undo reverts through the gate, once, and later work that is in the way stops it", async () => {
    const gate = ["sh", "-c", "for test in tests/*.sh; do sh $test || exit; done"];
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { gate },
      files: { "tests/base.sh": "true" },
    });
    const land = async (id, line) =>
      expect(await box.runPlan(plan(`RUN: ${line}`, id), "--id", id)).toMatchObject({ status: "merged" });
    await land("base", "echo base > base; echo one > shared");
    await land("edit", "echo two > shared");
    await land("user", "echo 'test -e base' > tests/user.sh");
    const refused = async (id) => {
      const before = await box.git("rev-parse", "main");
      const { code, stderr } = await box.attempt(["workflow-undo", id]);
      expect([code, await box.git("rev-parse", "main")]).toEqual([1, before]);
      return stderr;
    };

    expect(await refused("base")).toMatch(/in the way, in shared: \w+ /);
    const tip = await box.git("rev-parse", "main");
    const undo = await box.cosaw("workflow-undo", "edit");
    expect(undo).toMatchObject({ status: "merged", undoes: "edit", landed: { from: tip } });
    expect([box.read("shared"), box.has(".cosaw/edit/workflow.json")]).toEqual(["one\n", true]);
    expect(await box.cosaw("workflow-get", "edit")).toMatchObject({ undone_by: undo.id });
    expect(await refused("edit")).toContain("undone already");
    expect(await refused("base")).toContain("later work, depends on it");
    const ofUser = await box.cosaw("workflow-undo", "user");
    expect([box.has("tests/user.sh"), await box.git("status", "--porcelain")]).toEqual([false, ""]);
    const later = await box.startPlan(plan("RUN: touch later"), "--after", "user");
    expect(later.reason).toContain("That has been undone");
    await box.cosaw("workflow-undo", ofUser.id);
    expect(await box.cosaw("workflow-wait", later.id)).toMatchObject({ status: "merged" });
    expect([box.has("tests/user.sh"), (await box.cosaw("workflow-get", "user")).undone_by]).toEqual([true, undefined]);
  });

  test("bad input gets one line, and changes nothing", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), files: { "empty.md": "\n" } });
    const cases = [
      [["A goal", "--after", "nobody"], "no workflow nobody"],
      [["A goal", "--id", "me", "--after", "me"], "after itself"],
      [["--file", "missing.md"], "no file"],
      [["--file", "empty.md"], "is empty"],
      [["--issue", "7"], "Issue 7 could not be read"],
      [["A goal", "--budget", "0"], "above 0"],
      [["A goal", "--budget", "5", "--agent", "codex"], "reports no cost"],
    ];
    writeFiles(box.home, { "bin/gh": "#!/bin/sh\necho 'Could not resolve to an issue' >&2; exit 1\n" });
    const env = { PATH: `${box.home}/bin:${box.env.PATH}`, COSAW_CODEX_BIN: "/bin/true" };
    for (const [words, problem] of cases) {
      const { code, stderr } = await box.attempt(["run", ...words], { env });
      expect([code > 0, stderr.trim().split("\n")]).toEqual([true, [expect.stringContaining(problem)]]);
    }
    expect([await box.cosaw("workflow-list"), await box.git("branch", "--list", "cosaw/*")]).toEqual([[], ""]);
  });
});
