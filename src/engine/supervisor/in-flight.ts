import { messageOf } from "../../host/refusal.ts";
import type { Action } from "../model/decide.ts";
import { LIMITS } from "../model/limits.ts";
import type { WorkflowRecord } from "../model/workflow.ts";
import { tasksOf } from "../model/workflow.ts";
import type { Runtime } from "../session/runtime.ts";
import { type Basis, giveUp, perform } from "./perform.ts";

const FIRST_PAUSE_MS = 500;

/** Actions that share a key never overlap. Merging and landing share the scratch worktree. */
function keyOf(action: Action): string {
  if (action.type === "step") return `session ${action.session}`;
  const usesScratch = ["merge", "land", "finish", "retire", "prepare_gate"].includes(action.type);
  return `${usesScratch ? "scratch" : action.type} ${action.workflow} ${action.type === "start" ? action.phase : ""}`;
}

function isOvertaken(action: Action, record: WorkflowRecord): boolean {
  const { state } = record;
  if (action.type === "prepare_gate") return state.is === "ending";
  if (action.type === "land") return state.is === "ending" && ["cancelled", "failed"].includes(state.outcome.status);
  if (!("session" in action) || (action.type === "step" && action.step === "close")) return false;
  return tasksOf(record).some((task) => task.session === action.session && task.state.is === "cancelled");
}

/** The actions under way, so that a slow gate or launch never holds up the loop, and a failing one never spins it. */
export class InFlight {
  private readonly running = new Map<string, { action: Action; controller: AbortController }>();
  /** The keys for which a different action had to wait. */
  private readonly contended = new Set<string>();
  private readonly errors = new Map<string, { count: number; notBefore: number }>();

  constructor(private readonly onChange: () => void) {}

  get isEmpty(): boolean {
    return this.running.size === 0;
  }

  abortOvertaken(record: WorkflowRecord): void {
    for (const { action, controller } of this.running.values()) {
      if (action.workflow === record.id && isOvertaken(action, record)) controller.abort();
    }
  }

  begin(runtime: Runtime, action: Action, basis: Basis): void {
    const key = keyOf(action);
    const underway = this.running.get(key)?.action;
    if (underway && !Bun.deepEquals(underway, action)) this.contended.add(key);
    if (underway || Date.now() < (this.errors.get(key)?.notBefore ?? 0)) return;
    const controller = new AbortController();
    this.running.set(key, { action, controller });
    void this.attempt(runtime, action, basis, controller.signal).then((changed) => {
      this.running.delete(key);
      if (this.contended.delete(key) || changed) this.onChange();
    });
  }

  private async attempt(runtime: Runtime, action: Action, basis: Basis, signal: AbortSignal): Promise<boolean> {
    const key = keyOf(action);
    try {
      const acted = await perform(runtime, action, basis, signal);
      this.errors.delete(key);
      return acted;
    } catch (error) {
      if (signal.aborted || !runtime.store.exists()) return true;
      const count = (this.errors.get(key)?.count ?? 0) + 1;
      const pause = FIRST_PAUSE_MS * 2 ** (count - 1);
      const isLast = count >= LIMITS.actionErrors;
      this.errors.set(key, { count: isLast ? 0 : count, notBefore: Date.now() + pause });
      setTimeout(this.onChange, pause).unref();
      try {
        const what = action.type === "step" ? action.step : action.type;
        runtime.store.log({
          type: "error",
          session: "session" in action ? action.session : undefined,
          status: what,
          detail: messageOf(error),
        });
        if (isLast) giveUp(runtime, action, error);
      } catch {
        // A full disk, say. The action is tried again, and the supervisor lives to do it.
      }
      return false;
    }
  }
}
