import { Alarm } from "../../../host/watch.ts";
import { needsSupervisor } from "../../model/workflow.ts";
import type { Engine } from "../../session/runtime.ts";
import { Bus, MAIN, wantsAttention } from "../../store/bus.ts";
import { localOwner } from "../../store/owner.ts";
import { WAKE_FILE } from "../../store/repo.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";
import { awaitSupervisorExit, reviveSupervisors } from "../../supervisor/presence.ts";
import { type Current, readCurrent, viewReport } from "../../supervisor/views.ts";
import { ownWorkflowId } from "./locate.ts";

const TICK_MS = 1000;
/** Events come in bursts, and one look serves for all of a burst. */
const SETTLE_MS = 25;

export interface WaitOptions {
  /** Seconds. */
  timeout?: number;
  signal?: AbortSignal;
  onUpdate?(current: Current): void;
}

export function progressOf({ showProgress }: Engine): WaitOptions["onUpdate"] {
  return showProgress && ((current) => showProgress(viewReport(current)));
}

/** A main session cannot hear a question while it waits in a tool call, so its wait ends, and its hook hands that over. */
function isWanted(engine: Engine, store: WorkflowStore): boolean {
  return ownWorkflowId(engine) === store.id && new Bus(store.folder).unread(MAIN).messages.some(wantsAttention);
}

/** Follows a workflow until `isOver`, or until the timeout. While it waits, it keeps a supervisor alive. */
export async function follow(
  engine: Engine,
  store: WorkflowStore,
  isOver: (current: Current) => boolean,
  options: WaitOptions = {},
): Promise<Current> {
  using alarm = new Alarm(store.repo.live, WAKE_FILE);
  const deadline = performance.now() + (options.timeout ?? Infinity) * 1000;
  for (;;) {
    options.signal?.throwIfAborted();
    const wasActive = store.isActive();
    const current = await readCurrent(engine, store);
    options.onUpdate?.(current);
    const remaining = isWanted(engine, store) ? 0 : deadline - performance.now();
    // With nothing left to do, the supervisor still has the notify command to run before it lets the workflow go.
    const isWindingDown = wasActive && !needsSupervisor(current.record);
    const owner = localOwner(store);
    if (!wasActive && !store.isActive() && owner) await awaitSupervisorExit(store.repo, owner);
    if (remaining <= 0 || (!wasActive && !store.isActive()) || (isOver(current) && !isWindingDown)) return current;
    await reviveSupervisors(store.repo);
    await alarm.sleep(Math.min(TICK_MS, remaining));
    await Bun.sleep(SETTLE_MS);
  }
}

/** Until the supervisor has done with a workflow that is on its way to an end. */
export function followToRest(engine: Engine, store: WorkflowStore): Promise<Current> {
  const isGoing = ({ record }: Current): boolean => needsSupervisor(record) && record.state.is !== "ending";
  return follow(engine, store, isGoing);
}
