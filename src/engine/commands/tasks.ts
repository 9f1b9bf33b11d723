import { Git } from "../../host/git/git.ts";
import { branchTip } from "../../host/git/refs.ts";
import { childLoad } from "../../host/processes/index.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Task } from "../contract/shapes.ts";
import { type TaskStatus, taskHasEnded } from "../contract/statuses.ts";
import { enqueue } from "../merge/queue.ts";
import { type Engine, Runtime } from "../runtime.ts";
import { close } from "../session/lifecycle.ts";
import { findPane } from "../session/observe.ts";
import { briefOf } from "../session/opening.ts";
import { lastScreen } from "../session/process.ts";
import { patchSignals, readSignals } from "../session/signals.ts";
import { Terminal } from "../session/terminal.ts";
import { localOwner } from "../store/owner.ts";
import {
  branchOf,
  endTask,
  integrationBranch,
  isOutstanding,
  phaseKey,
  phaseOf,
  taskOf,
} from "../store/record.ts";
import { wake } from "../store/repo.ts";
import { sessionFolder } from "../store/sessions.ts";
import { allStores, type WorkflowStore } from "../store/workflow-store.ts";
import { reviveSupervisors } from "../supervisor/presence.ts";
import {
  locateRepo,
  locateSession,
  locateWorkflow,
  ownWorkflowId,
  runtimeOfSession,
} from "../workflow/locate.ts";
import { catchUp, markUnderway, takeUp } from "../workflow/reopen.ts";
import { retryTask } from "../workflow/retry.ts";
import { type Sighting, sight, sightAll, viewReport, viewTask } from "../workflow/views.ts";
import { follow, followToRest } from "../workflow/wait.ts";
import { commitUnfinished } from "../worktree/save.ts";
import { openWorktree } from "../worktree/task-worktree.ts";
import type { Handlers } from "./handler.ts";
import { diffOf } from "./reading.ts";

/** The share of a core above which an agent's children are doing real work. */
const BUSY_LOAD = 0.5;

function taskIn(sighting: Sighting, session: string): Task {
  return viewTask(sighting, taskOf(sighting.record, session));
}

export async function currentTask(engine: Engine, store: WorkflowStore, session: string): Promise<Task> {
  return taskIn(await sight(engine, store), session);
}

function isWorking(status: TaskStatus): boolean {
  return status === "starting" || status === "running" || status === "merging";
}

/** Hooks say that it is at rest. Its processes must agree, and it must still be so after that look. */
async function isReallyIdle(runtime: Runtime, session: string): Promise<boolean> {
  const { status, pid } = await currentTask(runtime.engine, runtime.store, session);
  if (isWorking(status)) return false;
  if (!pid || taskHasEnded(status)) return true;
  const isBusy = (await childLoad(pid)) > BUSY_LOAD && (await childLoad(pid)) > BUSY_LOAD;
  return !isBusy && !isWorking((await currentTask(runtime.engine, runtime.store, session)).status);
}

type Names =
  | "task_list"
  | "task_status"
  | "task_brief"
  | "task_wait"
  | "task_keys"
  | "task_diff"
  | "task_merge"
  | "task_retry"
  | "task_close";

export const taskHandlers: Handlers<Names> = {
  async task_list(input, caller) {
    const isOne = input.workflow_id ?? ownWorkflowId(caller);
    const stores = isOne
      ? [await locateWorkflow(caller, input)]
      : allStores(await locateRepo(caller, input.repo));
    return (await sightAll(caller, stores))
      .flatMap((sighting) => viewReport(sighting).tasks)
      .filter(({ role }) => role === "task");
  },

  async task_status(input, caller) {
    const { session, colour } = input;
    const store = await locateSession(caller, input);
    const sighting = await sight(caller, store);
    const pane = sighting.observations?.get(session)?.pane;
    const live = pane && (await new Runtime(caller, store).tmux.capture(pane.id, { colour }));
    const screen = live ?? lastScreen(sessionFolder(store.repo.home, session));
    return { ...taskIn(sighting, session), screen: (colour ? screen : Bun.stripANSI(screen)).trimEnd() };
  },

  async task_brief(input, caller) {
    const { session } = input;
    const store = await locateSession(caller, input);
    const { record } = await sight(caller, store);
    const phase = phaseOf(record, session);
    const document = (kind: "knowledge" | "reports"): string | undefined =>
      phase && store.readDocument(kind, phaseKey(phase));
    const { receipt, report } = taskOf(record, session);
    const claimed = report ?? readSignals(sessionFolder(store.repo.home, session)).claim?.report;
    return {
      session,
      brief: briefOf({ store }, record, session),
      receipt,
      knowledge: document("knowledge"),
      report: document("reports") ?? claimed?.summary,
    };
  },

  async task_wait(input, caller, { signal }) {
    const { session } = input;
    const isOver = ({ record }: Sighting): boolean => {
      const { status, auto_merge, closed } = taskOf(record, session);
      return taskHasEnded(status) ? closed : !isWorking(status) && !(status === "complete" && auto_merge);
    };
    return taskIn(
      await follow(caller, await locateSession(caller, input), isOver, { ...input, signal }),
      session,
    );
  },

  async task_keys(input, caller) {
    const { session, keys } = input;
    const runtime = await runtimeOfSession(caller, input);
    const pane = await findPane(runtime, session);
    if (!pane || pane.dead)
      throw new Refusal("conflict", `${session} has no running agent, so no key was pressed.`);
    await new Terminal(runtime, session, pane).pressInTurn(keys);
    runtime.store.log({ type: "keys", session, detail: `${keys.length} pressed` });
    patchSignals(runtime.folderOf(session), { inspected_at: 0 });
    wake(runtime.store.repo.live);
    return currentTask(caller, runtime.store, session);
  },

  async task_diff(input, caller) {
    const { session } = input;
    const store = await locateSession(caller, input);
    const record = store.read();
    const { base = record.base, merge, stage } = taskOf(record, session);
    const git = new Git(store.repo.root, caller.env);
    if (merge && stage === "merged") return diffOf(git, merge.from, merge.to, caller.viaTool);
    const branch = branchOf(record, session);
    const runtime = localOwner(store) && new Runtime(caller, store);
    const open = runtime && openWorktree(runtime, session);
    const tip =
      (open ? await commitUnfinished(open.git, branch, open.furnishings) : await branchTip(git, branch)) ??
      base;
    // Other phases' work may have been merged into its worktree, and is not its own.
    const from = (await git.ask(["merge-base", tip, base, integrationBranch(store.id)])) ?? base;
    return diffOf(git, from, tip, caller.viaTool);
  },

  async task_merge(input, caller, { signal }) {
    const { session } = input;
    const store = await locateSession(caller, input);
    const task = await currentTask(caller, store, session);
    if (task.status === "merged") return task;
    // An agent that stopped without the completion signal may be merged on a person's word, but not one at work.
    const isMergeable = ["complete", "merging", "idle"].includes(task.status);
    if (task.role === "main" || !isMergeable) {
      throw new Refusal(
        "conflict",
        `${session} is ${task.role === "main" ? "a main session" : task.status}, and only a finished task can merge. Nothing was changed.`,
      );
    }
    const runtime = await takeUp(caller, store, {});
    enqueue(runtime, session);
    store.update(markUnderway);
    const isOver = ({ record }: Sighting): boolean => {
      const { status, closed } = taskOf(record, session);
      return taskHasEnded(status) ? closed : status !== "merging";
    };
    const sighting = await follow(caller, store, isOver, { ...input, signal });
    return taskIn(
      taskHasEnded(taskIn(sighting, session).status) ? await followToRest(caller, store) : sighting,
      session,
    );
  },

  async task_retry(input, caller) {
    const { session } = input;
    const store = await locateSession(caller, input);
    const { status } = await currentTask(caller, store, session);
    if (!["failed", "cancelled", "needs_input", "idle"].includes(status)) {
      throw new Refusal("conflict", `${session} is ${status}, so there is nothing to retry.`);
    }
    const runtime = await takeUp(caller, store, { refresh: true, launches: true });
    if (taskOf(store.read(), session).stage === "merging") await catchUp(runtime);
    await retryTask(runtime, session);
    await reviveSupervisors(store.repo);
    return currentTask(caller, store, session);
  },

  async task_close(input, caller) {
    const { session, force } = input;
    const store = await locateSession(caller, input);
    const { status } = await currentTask(caller, store, session);
    if (!isOutstanding(taskOf(store.read(), session))) return currentTask(caller, store, session);
    const runtime = new Runtime(caller, store);
    if (!force && !(await isReallyIdle(runtime, session))) {
      throw new Refusal(
        "conflict",
        `${session} is still working, so it was left alone. Wait with task-wait, or close it with --force.`,
      );
    }
    const report = readSignals(runtime.folderOf(session)).claim?.report;
    store.updateTask(session, (task) => {
      if (taskHasEnded(task.stage)) return;
      if (status !== "complete")
        endTask(task, "cancelled", "It was closed before it merged. Its work is on its branch.");
      else if (task.stage === "live" && !task.auto_merge)
        Object.assign(task, { stage: "complete", status, report });
    });
    await runtime.holding(session, async () => {
      const { closed, stage } = taskOf(store.read(), session);
      // One that is on its way through the merge queue is closed by the supervisor.
      if (!closed && stage !== "live" && stage !== "merging") await close(runtime, session);
    });
    return taskIn(await followToRest(caller, store), session);
  },
};
