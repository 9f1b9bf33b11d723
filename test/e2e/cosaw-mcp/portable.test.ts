import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parsePlan } from "../../../src/engine/contract/plan.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, createSandbox, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const WAIT = "until [ -e ~/go ]; do sleep 0.05; done";

describe.concurrent("the portable record", () => {
  test("a checkpoint resumes in a clone on another host, with unfinished work, and redoes no merged phase", async () => {
    await using origin = await createSandbox({
      claude: fakeAgent(),
      config: { gate: ["test", "-e", "one"] },
    });
    const { id } = await origin.startPlan([
      { phase: 1, slug: "a", brief: "RUN: touch one" },
      { phase: 2, slug: "b", brief: `Second.\nRUN: echo half > two; touch ~/half; ${WAIT}`, after: [1] },
      { phase: 3, slug: "c", brief: "Third.", after: [2] },
    ]);
    await until("half of phase 2", () => existsSync(join(origin.home, "half")));
    const { worktree } = await origin.cosaw("task-status", "phase-2-b");
    const { branches } = await origin.cosaw("workflow-checkpoint", id);
    expect(await origin.gitIn(worktree, "status", "--porcelain")).toBe("?? two");
    expect(
      await origin
        .git("grep", "-c", "-F", "-e", origin.home, "-e", "sk-ant", "-e", '"pid"', branches[0])
        .catch(() => "none"),
    ).toBe("none");

    await using other = await createSandbox({
      scenes: [
        { cue: /Second\.[\s\S]*\+half/, steps: [bash("echo whole >> two"), ...finish("Finish two")] },
        { cue: "Third.", steps: [bash("cp two three"), ...finish("Add three")] },
      ],
    });
    rmSync(other.repo, { recursive: true });
    await other.gitIn(other.home, "clone", "-q", "--single-branch", origin.repo, other.repo);
    await other.git("fetch", "origin", `${branches[0]}:refs/remotes/origin/${branches[0]}`);
    await other.cosaw("workflow-resume", id);

    expect(await other.cosaw("workflow-wait", id)).toMatchObject({ status: "merged", repo: other.repo });
    expect([other.has("one"), other.read("three"), other.timesTold("# Phase 1: a\n\nYou are")]).toEqual([
      true,
      "half\nwhole\n",
      0,
    ]);
    expect(await other.git("log", "--format=%s")).not.toContain("Save unfinished work");
  });

  test("a workflow that went to another host and came back redoes nothing, and keeps its names through scrubbing", async () => {
    const env = { DB_PASSWORD: "postgres", API_TOKEN: "planted-Secret-1" };
    await using laptop = await createSandbox({ claude: fakeAgent(), env });
    await using server = await createSandbox({ claude: fakeAgent(), env });
    const stopAt = async (box, file, id) => {
      await until(file, () => existsSync(join(box.home, file)));
      await box.cosaw("workflow-cancel", id);
      await box.cosaw("workflow-checkpoint", id);
    };
    const phase = (id, after) => ({
      phase: id,
      slug: "postgres",
      after,
      brief: `planted-Secret-1\nRUN: echo run >> ${id}; touch ~/began-${id}; until [ -e ~/go-${id} ]; do sleep 0.05; done`,
    });
    const { id } = await laptop.startPlan([phase(1, []), phase(2, [1])]);
    await stopAt(laptop, "began-1", id);

    rmSync(server.repo, { recursive: true });
    await server.gitIn(server.home, "clone", "-q", laptop.repo, server.repo);
    writeFileSync(join(server.home, "go-1"), "");
    await server.cosaw("workflow-resume", id);
    await stopAt(server, "began-2", id);
    expect((await server.cosaw("phase-brief", id, "1")).brief).toStartWith("<API_TOKEN>\n");

    await laptop.git("fetch", server.repo, "refs/heads/cosaw/*:refs/remotes/server/cosaw/*");
    writeFileSync(join(laptop.home, "go-2"), "");
    await laptop.cosaw("workflow-resume", id);
    expect(await laptop.cosaw("workflow-wait", id)).toMatchObject({ status: "merged" });
    expect([laptop.read("1"), laptop.read("2")]).toEqual(["run\nrun\n", "run\nrun\n"]);
  });

  test("a committed record is read in a fresh clone, and feedback there starts the next iteration", async () => {
    await using origin = await createSandbox({ claude: fakeAgent() });
    const { id } = await origin.runPlan([{ phase: 1, slug: "a", brief: "RUN: echo 500 > health" }]);
    await using other = await createSandbox({
      scenes: [
        {
          cue: /iteration 2[\s\S]*from 2;[\s\S]*health returns 500/,
          steps: [cosawTool("phase_add", { phase: "2", slug: "fix", brief: "Fix it.", after: ["1"] }), say("Planned.")],
        },
        { cue: "Fix it.", steps: [bash("echo 200 > health"), ...finish("Fix health")] },
      ],
    });
    rmSync(other.repo, { recursive: true });
    await other.gitIn(other.home, "clone", "-q", origin.repo, other.repo);
    expect(await other.cosaw("workflow-list")).toMatchObject([
      { id, status: "merged", phases: [{ status: "merged" }] },
    ]);
    expect((await other.cosaw("phase-brief", id, "1")).brief).toBe("RUN: echo 500 > health");

    expect(await other.cosaw("workflow-feedback", id, "health returns 500")).toMatchObject({
      status: "planning",
      iteration: 2,
    });
    expect((await other.attempt(["workflow-feedback", id, "too soon"])).stderr).toContain("Wait for it to end");
    expect([(await other.cosaw("workflow-wait", id)).status, other.read("health")]).toEqual(["merged", "200\n"]);
    expect(await other.git("status", "--porcelain")).toBe("");
  });

  test("a host and a container that share a repo leave each other's agents alone, until one is gone", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    const container = { COSAW_HOME: join(box.home, "container"), COSAW_TMUX_SOCKET: "container" };
    const inContainer = (...args) => box.attempt(args, { env: container });
    const { id } = await box.startPlan([
      { phase: 1, slug: "a", brief: `RUN: echo line >> one; touch ~/began; ${WAIT}` },
    ]);
    await until("the agent", () => existsSync(join(box.home, "began")));

    expect(
      (await inContainer("run", "--plan", box.planFile([{ phase: 2, slug: "b", brief: "RUN: touch two" }]))).code,
    ).toBe(0);
    await inContainer("gc");
    expect(JSON.parse((await inContainer("task-status", "phase-1-a")).stdout)).toMatchObject({
      status: "running",
      alive: true,
    });
    expect((await inContainer("workflow-resume", id)).stderr).toContain("is running on");
    expect(await box.events(id, "restart")).toEqual([]);

    await box.powerCut();
    writeFileSync(join(box.home, "go"), "");
    expect(await inContainer("workflow-resume", id)).toMatchObject({ code: 0, stderr: "" });
    expect(JSON.parse((await inContainer("workflow-wait", id)).stdout).status).toBe("merged");
    expect(box.read("one")).toBe("line\nline\n");
  });

  test("--plan-only writes a plan that can be edited and run, and launches nothing else", async () => {
    const brief = "Line one:\n\n  indented # not a comment\nRUN: touch planned\n";
    const launch = cosawTool("task_launch", { phase: "1", slug: "a", brief });
    await using box = await createSandbox({
      scenes: [
        {
          cue: "# Plan this goal",
          steps: [
            cosawTool("phase_add", { phase: "1", slug: "a", brief }),
            cosawTool("workflow_run"),
            launch,
            say("Planned."),
          ],
        },
      ],
    });
    const before = await box.git("rev-parse", "main");
    const { status, plan_file, phases } = await box.cosaw("run", "--plan-only", "a goal");
    expect([
      status,
      phases[0].status,
      await box.git("rev-parse", "main"),
      await box.git("status", "--porcelain"),
    ]).toEqual(["ready", "pending", before, ""]);
    const text = readFileSync(plan_file, "utf8");
    expect(text).toContain("brief: |\n");
    expect(parsePlan(text).phases).toEqual([{ phase: "1", slug: "a", after: [], brief }]);

    writeFileSync(plan_file, text.replace("planned", "edited"));
    expect((await box.attempt(["run", "--plan", plan_file], { env: { COSAW_CLAUDE_BIN: fakeAgent() } })).code).toBe(0);
    expect(box.has("edited")).toBe(true);
  });
});
