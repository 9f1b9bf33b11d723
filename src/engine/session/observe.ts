import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import type { Observation, Observations } from "../model/observation.ts";
import { wantsAttention } from "../store/bus.ts";
import type { WorkflowRecord } from "../store/record.ts";
import { readSignals } from "../store/signals.ts";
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
    const signals = readSignals(runtime.folderOf(session));
    const toolsLost = signals.server_pid !== undefined && !isRunning(signals.server_pid);
    return { unread, signals, toolsLost, pane: paneOf(runtime, session, panes) };
  }

  const tasks = record.phases.map(({ task }) => task);
  // The main session last, so that a question which shows in a task's signals also shows in its inbox.
  const open = [...tasks, record.main].filter((task) => task !== undefined).filter(({ closed }) => !closed);
  const seen = new Map(open.map(({ session }) => [session, look(session)]));
  // Askers once more: a main session that was seen at rest may have answered since the first look at them.
  for (const [session, { signals }] of seen) if (signals.blocked) seen.set(session, look(session));
  return seen;
}
