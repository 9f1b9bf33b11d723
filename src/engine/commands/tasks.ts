import { join } from "node:path";
import { acquireLock } from "../../host/flock.ts";
import { childLoad } from "../../host/processes/index.ts";
import { Refusal } from "../../host/refusal.ts";
import { step } from "../contract/remedies.ts";
import { taskHasEnded } from "../contract/statuses.ts";
import { catchUp } from "../integration/catch-up.ts";
import { enqueue } from "../integration/queue/queue.ts";
import { isOpen, isOutstanding, isUnderway, standingOf } from "../model/task.ts";
import { phaseOf, taskOf } from "../model/workflow.ts";
import { inspect, pressKeys } from "../session/inspect.ts";
import { changeSignals, currentSignals } from "../session/intake.ts";
import { close } from "../session/lifecycle.ts";
import { findPane } from "../session/observe.ts";
import { Runtime } from "../session/runtime.ts";
import { wake } from "../store/repo.ts";
import { reviveSupervisors } from "../supervisor/presence.ts";
import type { Current } from "../supervisor/views.ts";
import type { Handlers } from "./handler.ts";
import { requireNeed } from "./needs.ts";
import { markDriven } from "./user-session/driven.ts";
import { currentTask, isWorking, taskIn } from "./watching.ts";
import { locateSession, runtimeOfSession } from "./workflow/locate.ts";
import { prepareToContinue } from "./workflow/reopen.ts";
import { retryTask } from "./workflow/retry.ts";
import { follow, followToRest } from "./workflow/wait.ts";

const MOVES_WITHIN_DIALOG = /^(Up|Down|Space|Home|End|PageUp|PageDown)$/;

/** The share of a core above which an agent's children are doing real work. */
const BUSY_LOAD = 0.5;

/** Hooks say that it is at rest. Its processes must agree, and it must still be so after that look. */
async function isReallyIdle(runtime: Runtime, session: string): Promise<boolean> {
  const { status, pid } = await currentTask(runtime.engine, runtime.store, session);
  if (isWorking(status)) return false;
  if (!pid || taskHasEnded(status)) return true;
  const isBusy = (await childLoad(pid)) > BUSY_LOAD && (await childLoad(pid)) > BUSY_LOAD;
  return !isBusy && !isWorking((await currentTask(runtime.engine, runtime.store, session)).status);
}

export const taskHandlers: Handlers<"task_keys" | "task_merge" | "task_retry" | "task_close"> = {
  async task_keys(input, caller) {
    const { session, keys, need_id } = input;
    const runtime = await runtimeOfSession(caller, input);
    const pane = await findPane(runtime, session);
    if (!pane || pane.dead) throw new Refusal("conflict", `${session} has no running agent, so no key was pressed.`);
    using _lock = await acquireLock(join(runtime.folderOf(session), "keys.lock"));
    if (need_id !== undefined) {
      // Only the screen shows that somebody has just closed a dialog.
      await inspect(runtime, session, pane);
      requireNeed(await currentTask(caller, runtime.store, session), need_id, "no key was pressed");
    }
    await pressKeys(runtime, session, pane, keys);
    runtime.store.log({ type: "keys", session, detail: `${keys.length} pressed` });
    changeSignals(runtime, session, (signals) => {
      signals.inspected_at = 0;
      // One dialog can follow another with no event between them, and must not pass for the same need.
      if (signals.dialog && !keys.every((key) => MOVES_WITHIN_DIALOG.test(key))) signals.asked_at = Date.now();
    });
    wake(runtime.store.repo.live);
    return currentTask(caller, runtime.store, session);
  },

  async task_merge(input, caller, { signal }) {
    const { session } = input;
    const store = await locateSession(caller, input);
    const task = await currentTask(caller, store, session);
    if (task.status === "merged") return task;
    // An agent that stopped without the completion signal may be merged on a person's word, but not one at work.
    const isMergeable = ["complete", "merging", "idle"].includes(task.status);
    if (task.role !== "task" || !isMergeable) {
      throw new Refusal(
        "conflict",
        `${session} is ${{ main: "a main session", reviewer: "a reviewer", task: task.status }[task.role]}, and only a finished task can merge. Nothing was changed.`,
      );
    }
    const runtime = await prepareToContinue(caller, store, {});
    if (caller.viaTool) markDriven(store);
    enqueue(runtime, session);
    const isOver = ({ record }: Current): boolean => {
      const queued = taskOf(record, session);
      const { status } = standingOf(queued);
      return taskHasEnded(status) ? !isOpen(queued) : status !== "merging";
    };
    const current = await follow(caller, store, isOver, { ...input, signal });
    return taskIn(taskHasEnded(taskIn(current, session).status) ? await followToRest(caller, store) : current, session);
  },

  async task_retry(input, caller) {
    const { session } = input;
    const store = await locateSession(caller, input);
    const { status } = await currentTask(caller, store, session);
    const dropped = phaseOf(store.read(), session)?.dropped;
    if (dropped !== undefined)
      throw new Refusal("conflict", `${session}'s phase has been dropped, so it was not retried.`);
    if (!["failed", "cancelled", "needs_input", "idle"].includes(status)) {
      throw new Refusal("conflict", `${session} is ${status}, so there is nothing to retry.`);
    }
    const runtime = await prepareToContinue(caller, store, { refresh: true, launches: true });
    if (caller.viaTool) markDriven(store);
    if (taskOf(store.read(), session).state.is === "merging") await catchUp(runtime);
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
      throw new Refusal("conflict", `${session} is still working, so it was left alone.`, [
        step("To wait for it,", "task_wait", session),
        step("To close it all the same,", "task_close", session, "force"),
      ]);
    }
    const report = currentSignals(runtime, session).claim?.report;
    store.apply(
      status === "complete"
        ? { type: "task_set_aside", session, report }
        : { type: "task_cancelled", session, reason: "It was closed before it merged." },
    );
    await runtime.holding(session, async () => {
      const task = taskOf(store.read(), session);
      // One that is on its way through the merge queue is closed by the supervisor.
      if (isOpen(task) && !isUnderway(task)) await close(runtime, session);
    });
    return taskIn(await followToRest(caller, store), session);
  },
};
