import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HANDLERS } from "../../src/engine/commands/index.ts";
import { createWorkflow } from "../../src/engine/commands/workflow/create.ts";
import { finish } from "../../src/engine/integration/ending.ts";
import { land } from "../../src/engine/integration/landing/land.ts";
import { writeCheckpoint } from "../../src/engine/integration/portable/checkpoint.ts";
import { mergeTask } from "../../src/engine/integration/queue/queue.ts";
import { phaseKey } from "../../src/engine/model/branches.ts";
import { isOver } from "../../src/engine/model/task.ts";
import { taskOf } from "../../src/engine/model/workflow.ts";
import { Runtime } from "../../src/engine/session/runtime.ts";
import { preparedFor } from "../../src/engine/session/worktree/ahead.ts";
import { retireWorktree } from "../../src/engine/session/worktree/retire.ts";
import { ensureWorktree, markerOf } from "../../src/engine/session/worktree/task-worktree.ts";
import { keepEnvironment } from "../../src/engine/store/owner.ts";
import { openRepo } from "../../src/engine/store/repo.ts";
import { markRelease, supervisorFiles } from "../../src/engine/supervisor/presence.ts";
import { viewTask, viewWorkflow } from "../../src/engine/supervisor/views.ts";
import { tryLock } from "../../src/host/flock.ts";
import { run } from "../../src/host/program.ts";
import { UNATTENDED } from "../../src/operation/operation.ts";
import { scratchFolder, writeFiles } from "./scratch.ts";
import { until } from "./until.ts";

export const sh = (line: string) => ["sh", "-c", line];

export interface WorkbenchOptions {
  config?: object;
  files?: Record<string, string>;
  env?: Record<string, string>;
  /** A shell line, run in the repo after its first commit and before the workflow begins. */
  prepare?: string;
  review?: boolean;
}

/**
 * One workflow on a real repo, in this process. The test stands in for the supervisor and for the agents, so it needs
 * no binary, tmux or Claude Code.
 */
export async function createWorkbench(options: WorkbenchOptions = {}) {
  const home = scratchFolder("bench");
  const repo = join(home, "repo");
  const identity = { NAME: "Dev", EMAIL: "dev@example.com" };
  const env = {
    HOME: home,
    PATH: process.env.PATH,
    COSAW_HOME: join(home, "cosaw"),
    COSAW_TMUX_SOCKET: `cosaw-test-${crypto.randomUUID()}`,
    COSAW_AUTO_INDEX: "off",
    GIT_CONFIG_NOSYSTEM: "1",
    ...Object.fromEntries(
      Object.entries(identity).flatMap(([key, value]) =>
        ["AUTHOR", "COMMITTER"].map((who) => [`GIT_${who}_${key}`, value]),
      ),
    ),
    ...options.env,
  };

  async function shell(line: string, cwd = repo) {
    const { code, stdout, stderr } = await run(["sh", "-ec", line], { cwd, env });
    if (code !== 0) throw new Error(`${line}: ${stdout}${stderr}`);
    return stdout.trimEnd();
  }

  mkdirSync(repo);
  const config = JSON.stringify(options.config ?? {});
  writeFiles(repo, { "README.md": "# Sample\n", ".cosaw/config.json": config, ...options.files });
  await shell(`git init -q -b main; git add -A; git commit -qm Start; ${options.prepare ?? ""}`);
  const open = (id: string) => workflowOn({ home, repo, env, shell }, id, !options.review);
  return { ...(await open("w")), anotherWorkflow: open };
}

async function workflowOn({ home, repo, env, shell }, id: string, lands: boolean) {
  const store = await createWorkflow(await openRepo(repo, env), { purpose: "Work", id, land: lands });
  keepEnvironment(store, env);
  const runtime = new Runtime({ env }, store);
  const workflow = () => viewWorkflow({ store, record: store.read() });

  function taskAt(session: string) {
    const view = () => viewTask({ store, record: store.read() }, taskOf(store.read(), session));
    const close = async () => {
      await retireWorktree(runtime, session);
      store.apply({ type: "task_closed", session });
    };
    const open = async () => {
      await ensureWorktree(runtime, session);
      store.apply({ type: "agent_started", session });
    };
    return {
      session,
      view,
      open,
      close,
      branch: view().branch,
      worktree: runtime.worktreeOf(session),
      /** Does what its agent would. */
      does: (line: string) => shell(line, runtime.worktreeOf(session)),
      /** All that the engine has said to it. */
      told: () =>
        runtime.bus
          .read(100, session)
          .map(({ text, output }) => `${text}\n${output ?? ""}`)
          .join("\n"),
      /** Reports it complete, takes it through the queue once, and closes it if that ends it. */
      async finish(summary = "Do the work", more = {}) {
        runtime.bus.take(session);
        store.apply({ type: "task_queued", session, report: { summary, ...more } });
        await mergeTask(runtime, session);
        const task = taskOf(store.read(), session);
        if (isOver(task)) await close();
        return { ...view(), reason: view().reason ?? task.setback };
      },
      async cancel() {
        store.apply({ type: "task_cancelled", session });
        await close();
      },
      async retry() {
        store.apply([
          { type: "task_retried", session },
          { type: "task_admitted", phase: view().phase, session },
        ]);
        await open();
      },
    };
  }

  /** Opens a worktree for the phase that is pending, such as a repair, or else for a new one. */
  async function startTask(line = "true", brief = "A brief.", terms = {}) {
    const { phases } = store.read();
    const phase = phases.find(({ task, dropped }) => !task && dropped === undefined) ?? {
      phase: `${phases.length + 1}`,
      slug: id === "w" ? "p" : id,
      after: [],
      caveman: true,
      ...terms,
    };
    const session = preparedFor(runtime, phase) ?? `phase-${phaseKey(phase)}`;
    if (!phases.includes(phase)) store.writeDocument("briefs", phaseKey(phase), brief);
    store.apply([
      { type: "phase_added", phase },
      { type: "run_began" },
      { type: "task_admitted", phase: phase.phase, session },
    ]);
    const task = taskAt(session);
    await task.open();
    // Files are stamped by a coarse clock, and no real agent writes within the tick in which its setup ended.
    const tick = store.localPath("tick");
    await until("the file clock to move on", () => {
      writeFileSync(tick, "tick");
      return statSync(tick).mtimeMs > (statSync(markerOf(runtime, session), { throwIfNoEntry: false })?.mtimeMs ?? 0);
    });
    await task.does(line);
    return task;
  }

  async function conclude() {
    if (store.read().state.is === "ending") await finish(runtime);
    return workflow();
  }

  async function landWork() {
    await land(runtime);
    return conclude();
  }

  return {
    home,
    repo,
    env,
    store,
    runtime,
    shell,
    startTask,
    land: landWork,
    /** One task, through the queue and onto the target. */
    async run(line: string) {
      const { status, reason } = await (await startTask(line)).finish();
      if (status !== "merged") throw new Error(`The task is ${status}: ${reason}`);
      return landWork();
    },
    /** As workflow-land does. */
    landByHand() {
      store.apply({ type: "landing_requested" });
      return landWork();
    },
    end(outcome) {
      store.apply({ type: "ending_began", outcome });
      return conclude();
    },
    standInForSupervisor() {
      markRelease(store.repo, runtime.owner);
      return tryLock(supervisorFiles(store.repo, runtime.owner).lock);
    },
    checkpoint: () => writeCheckpoint(runtime),
    /** Runs a command that starts no process. */
    call: (name: string, input: object, more = {}) =>
      HANDLERS[name]({ repo, ...input }, { env: { ...env, ...more } }, UNATTENDED),
    read: (path: string) => readFileSync(join(repo, path), "utf8"),
    has: (path: string) => existsSync(join(repo, path)),
  };
}
