import { amend } from "../../model/amend.ts";
import { isLost, isOpen } from "../../model/task.ts";
import { taskOf } from "../../model/workflow.ts";
import { changeSignals, currentSignals } from "../../session/intake.ts";
import { close, instruct, restart } from "../../session/lifecycle.ts";
import { INSTRUCTIONS } from "../../session/prompts/instructions.ts";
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
    // A parked agent waits for room like any other, and is woken by a message.
    const isParked = currentSignals(runtime, session).parking !== undefined && !fresh;
    if (task.state.is === "live" && isParked) instruct(runtime, session, INSTRUCTIONS.restarted("a person retried it"));
    else if (task.state.is === "live") await restart(runtime, session, "a person retried it", { fresh });
    store.log({ type: "retry", session });
    store.apply({ type: "task_retried", session });
  });
}
