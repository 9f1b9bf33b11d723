import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../../src/host/processes/index.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { connectMcp } from "../../support/mcp-client.ts";
import { bash, createSandbox, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const DAEMON = `const child = Bun.spawn([process.execPath, "-e", "await Bun.sleep(600000)"], { detached: true, stdio: ["ignore", "ignore", "ignore"] }); console.log(String(child.pid)); process.exit()`;
/** Leaves an orphan in a session of its own, and prints its pid. macOS has no `setsid`, and hides the marks of `sleep`. */
const DETACH = `'${process.execPath}' -e '${DAEMON}'`;

describe.concurrent("driving tasks by hand", () => {
  test("the MCP tools launch, watch, message, merge, close and land", async () => {
    await using box = await createSandbox({
      config: { gate: ["true"] },
      scenes: [
        { cue: "Write a greeting.", steps: [bash("echo hello > greeting"), ...finish("Greet")] },
        { cue: "Louder, please.", steps: [bash("echo HELLO > greeting"), ...finish("Greet loudly")] },
      ],
    });
    await using mcp = await connectMcp([box.binary, "mcp"], box.env, box.repo);
    const call = async (name, input) => {
      const { data, isError, text } = await mcp.call(`cosaw_${name}`, input);
      expect(isError, text).toBe(false);
      return data;
    };

    const { id: workflow_id } = await call("workflow_create", { purpose: "Greet" });
    await call("phase_add", { workflow_id, phase: "1", slug: "greet", brief: "Write a greeting." });
    const { session, workflow_id: joined } = await call("task_launch", {
      phase: "1",
      slug: "greet",
      brief: "Write a greeting.",
    });
    expect(joined).toBe(workflow_id);
    expect(await call("task_wait", { session })).toMatchObject({ status: "complete", alive: true });
    await call("task_send", { session, text: "Louder, please." });
    expect(await call("task_wait", { session })).toMatchObject({ status: "complete" });
    expect((await call("task_diff", { session })).diff).toContain("+HELLO");
    expect((await mcp.call("cosaw_workflow_land", { workflow_id })).text).toMatch(/unmerged phases: 1 \(complete\)/);

    expect(await call("task_close", { session })).toMatchObject({ status: "complete", alive: false });
    expect(await call("task_merge", { session })).toMatchObject({ status: "merged" });
    expect([(await call("workflow_get", { workflow_id })).status, box.has("greeting")]).toEqual(["ready", false]);
    expect(await call("workflow_land", { workflow_id })).toMatchObject({ status: "merged" });
    expect(box.read("greeting")).toBe("HELLO\n");
    expect(await box.git("log", "--format=%s", "--no-merges", "-2")).toBe(
      `Record workflow ${workflow_id}\nGreet loudly`,
    );
    expect((await call("phase_list", { workflow_id })).items).toMatchObject([
      { phase: "1", status: "merged", session },
    ]);
  });

  test("closing phase-1-a leaves phase-1-ab alone, keeps uncommitted work and ends detached children", async () => {
    const detach = (name) => bash(`echo draft > work.txt; ${DETACH} > ~/${name}.pid`);
    await using box = await createSandbox({
      scenes: ["short", "long"].map((name) => ({
        cue: `The ${name} one.`,
        steps: [detach(name), bash("touch ~/$COSAW_SESSION; sleep 600")],
      })),
    });
    const [short, long] = await Promise.all([
      box.cosaw("task-launch", ".", "1", "a", "The short one."),
      box.cosaw("task-launch", ".", "1", "ab", "The long one."),
    ]);
    await until("both to be at work", () => [short, long].every(({ session }) => existsSync(join(box.home, session))));
    const children = ["short", "long"].map((name) => Number(readFileSync(join(box.home, `${name}.pid`), "utf8")));

    expect(await box.attempt(["task-close", "phase-1-a"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--force"),
    });
    const closed = JSON.parse((await box.attempt(["task-close", "phase-1-a", "--force"], { cwd: "/" })).stdout);

    expect(closed).toMatchObject({ status: "cancelled", alive: false });
    expect([existsSync(short.worktree), await box.git("show", `${short.branch}:work.txt`)]).toEqual([false, "draft"]);
    const left = await box.processes();
    expect(children.map((pid) => left.includes(pid))).toEqual([false, true]);
    expect([isRunning(long.pid), (await box.cosaw("task-status", "phase-1-ab")).status]).toEqual([true, "running"]);
    expect((await box.cosaw("task-status", "phase-1-a")).screen).toContain("cosaw delivery");
  });

  test("work is saved although a hook refuses every commit and the index is locked", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      files: { "hooks/pre-commit": "#!/bin/sh\nexit 1\n" },
    });
    await box.git("config", "core.hooksPath", "hooks");
    const task = await box.cosaw(
      "task-launch",
      ".",
      "1",
      "a",
      'RUN: echo kept > work.txt; touch "$(git rev-parse --git-path index.lock)"',
    );
    await box.cosaw("task-wait", task.session);
    await box.cosaw("task-close", task.session);
    expect(await box.git("show", `${task.branch}:work.txt`)).toBe("kept");
    expect(await box.processes()).toEqual([]);
  });

  test("16 concurrent launches succeed", async () => {
    await using box = await createSandbox({ script: () => say("===PHASE_COMPLETE===") });
    await box.git("update-ref", "refs/remotes/origin/main", "main");
    await box.git("remote", "add", "origin", box.repo);
    const launch = (_, index) =>
      box.cosaw("task-launch", box.repo, `${index}`, "many", `Brief number ${index}.`, "origin/main");
    const tasks = await Promise.all(Array.from({ length: 16 }, launch));
    expect(tasks.filter(({ delivered_at, alive }) => delivered_at && alive)).toHaveLength(16);
    await until("16 briefs", () =>
      tasks.every((_, index) => box.timesTold(`## Brief\n\nBrief number ${index}.`) === 1),
    );
    expect((await box.tmux.listPanes()).filter(({ session }) => session.includes("supervisor"))).toHaveLength(1);
  });

  test("each agent gets its workflow's environment, not the tmux server's, and no argument list shows it", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), files: { ".env": "FROM_DOTENV=1\n" } });
    const launch = async (name, env) => {
      const task = JSON.parse(
        (await box.attempt(["task-launch", ".", name, "a", "RUN: env > ~/$COSAW_SESSION.env"], { env })).stdout,
      );
      await box.cosaw("task-wait", task.session);
      return readFileSync(join(box.home, `${task.session}.env`), "utf8");
    };
    const first = await launch("1", { FIRST_SECRET: "first-planted-value", COSAW_TOKEN: "the-token" });
    const second = await launch("2", { SECOND_SECRET: "second-planted-value" });
    expect([first, second].map((env) => env.match(/\w+-planted-value|the-token|FROM_DOTENV/g))).toEqual([
      ["first-planted-value"],
      ["second-planted-value"],
    ]);
    expect(Bun.spawnSync(["ps", "-A", "-ww", "-o", "args"]).stdout.toString()).not.toContain("planted-value");
  });

  test("the user's tmux config is not read, and their session of the same name is never touched", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    await Bun.write(join(box.home, ".tmux.conf"), "set -g pane-base-index 7\nset -g default-command false\n");
    const theirs = await box.tmux.newSession({
      name: "phase-1-a",
      cwd: "/",
      command: ["sleep", "600"],
      owner: "",
    });
    const task = await box.cosaw("task-launch", ".", "1", "a", "STAY");
    await box.cosaw("task-close", task.session, "--force");
    expect([task.session, isRunning(theirs.pid)]).toEqual(["phase-1-a-2", true]);
    expect(await box.tmux.call([["show-options", "-gv", "pane-base-index"]])).toBe("0\n");
  });
});
