import { isHeld } from "../../host/flock.ts";
import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import { traitsOf } from "../drivers/driver.ts";
import type { Observation, Observations } from "../model/observation.ts";
import { isOpen } from "../model/task.ts";
import { tasksOf, type WorkflowRecord } from "../model/workflow.ts";
import { wantsAttention } from "../store/bus.ts";
import { serverLockOf } from "../store/outbox.ts";
import { currentSignals } from "./intake.ts";
import type { Runtime } from "./runtime.ts";

export function inboxOf(record: WorkflowRecord, session: string): string {
  return record.main?.session === session ? "main" : session;
}

/** By its owner's mark, so a session of somebody else's with the same name is never taken for ours. */
export function paneOf(runtime: Runtime, session: string, panes: readonly Pane[]): Pane | undefined {
  const mark = runtime.markOf(session);
  return panes.find((pane) => pane.owner === mark);
}

export async function findPane(runtime: Runtime, session: string): Promise<Pane | undefined> {
  return paneOf(runtime, session, await runtime.tmux.listPanes());
}

export function observe(runtime: Runtime, record: WorkflowRecord, panes: readonly Pane[]): Observations {
  function look(session: string): Observation {
    // The inbox first: a message that is delivered between the two reads then shows in both, and never in neither.
    const unread = runtime.bus.unread(inboxOf(record, session)).messages.some(wantsAttention);
    const signals = currentSignals(runtime, session);
    const isServing = (pid: number): boolean =>
      record.config.sandbox ? isHeld(serverLockOf(runtime.folderOf(session))) : isRunning(pid);
    const toolsLost = signals.server_pid !== undefined && !isServing(signals.server_pid);
    return {
      agent: traitsOf(runtime.driverFor(signals.agent)),
      unread,
      signals,
      toolsLost,
      pane: paneOf(runtime, session, panes),
    };
  }

  // The main session last, so that a question which shows in a task's signals also shows in its inbox.
  const open = tasksOf(record)
    .filter(isOpen)
    .toSorted((a, b) => Number(a.role === "main") - Number(b.role === "main"));
  const seen = new Map(open.map(({ session }) => [session, look(session)]));
  // Sessions with a question are read again, since the main session may have answered and gone idle between the two reads.
  for (const [session, { signals }] of seen) if (signals.blocked) seen.set(session, look(session));
  return seen;
}
