import { amend } from "../../model/amend.ts";
import { close, restart } from "../../session/lifecycle.ts";
import { reopenTask } from "../../session/names.ts";
import type { Runtime } from "../../session/runtime.ts";
import { newTask, phaseOf, taskOf } from "../../store/record.ts";
import { updateSignals } from "../../store/signals.ts";
import { markUnderway } from "./reopen.ts";

/** Gives a task its attempts and remedies back, and whatever else it needs to go on from where it stopped. */
export async function retryTask(runtime: Runtime, session: string): Promise<void> {
  const { store } = runtime;
  await runtime.holding(session, async () => {
    const { stage, closed } = taskOf(store.read(), session);
    const hasEnded = stage === "failed" || stage === "cancelled";
    if (hasEnded && !closed) await close(runtime, session);
    // A conversation that could not be migrated is too full to be worth resuming.
    const fresh = updateSignals(runtime.folderOf(session), (signals) => {
      const isFull = signals.context.handoff_asked || signals.handoff !== undefined;
      amend(signals, { crashes: 0, failures: 0 });
      return isFull;
    });
    if (stage === "live") await restart(runtime, session, "a person retried it", { fresh });
    store.log({ type: "retry", session });
    store.updateTask(session, (task, record) => {
      const { attempts, healing } = newTask(session, task.auto_merge);
      if (hasEnded) reopenTask(task);
      else amend(task, { attempts, healing, halt: undefined });
      const phase = phaseOf(record, session);
      if (phase) phase.iteration = record.iteration;
      // The main session does not count against the cap, so it need not wait for room.
      else task.closed = false;
      markUnderway(record);
    });
  });
}
