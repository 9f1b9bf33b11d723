import { amend } from "../../model/amend.ts";
import { isLost, isOpen } from "../../model/task.ts";
import { taskOf } from "../../model/workflow.ts";
import { changeSignals } from "../../session/intake.ts";
import { close, restart } from "../../session/lifecycle.ts";
import type { Runtime } from "../../session/runtime.ts";

/** Gives a task its attempts and remedies back, and whatever else it needs to go on from where it stopped. */
export async function retryTask(runtime: Runtime, session: string): Promise<void> {
  const { store } = runtime;
  await runtime.holding(session, async () => {
    const task = taskOf(store.read(), session);
    if (isLost(task) && isOpen(task)) await close(runtime, session);
    // A conversation that could not be migrated is too full to be worth resuming.
    const fresh = changeSignals(runtime, session, (signals) => {
      const isFull = signals.context.handoff_asked || signals.handoff !== undefined;
      amend(signals, { crashes: 0, failures: 0 });
      return isFull;
    });
    if (task.state.is === "live") await restart(runtime, session, "a person retried it", { fresh });
    store.log({ type: "retry", session });
    store.apply({ type: "task_retried", session });
  });
}
