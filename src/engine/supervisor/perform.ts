import { rmdirSync } from "node:fs";
import { tryLock } from "../../host/flock.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { Pane } from "../../host/tmux.ts";
import { finish } from "../integration/ending.ts";
import { land } from "../integration/landing/land.ts";
import { followPullRequest } from "../integration/pull-requests/follow.ts";
import { clearQueue, mergeTask } from "../integration/queue/queue.ts";
import { prepareScratchAhead } from "../integration/queue/scratch.ts";
import { reviewNextPhase } from "../integration/review/reviewing.ts";
import type { Action } from "../model/decide.ts";
import { isOpen } from "../model/task.ts";
import type { WorkflowRecord } from "../model/workflow.ts";
import { taskOf, tasksOf } from "../model/workflow.ts";
import { inspect } from "../session/inspect.ts";
import { failTask, holdTask } from "../session/lifecycle.ts";
import { claimName } from "../session/names.ts";
import { paneOf } from "../session/observe.ts";
import type { Runtime } from "../session/runtime.ts";
import { preparedFor } from "../session/worktree/ahead.ts";
import { forgetEnvironment } from "../store/owner.ts";
import { admitAgent, wantRoomInRepo } from "../store/room.ts";
import { releaseSessionName } from "../store/sessions.ts";
import { releaseAgent } from "../store/slots.ts";
import { begin } from "./begin.ts";
import { writePlan } from "./plan-file.ts";
import { askToReplan } from "./replan.ts";
import { performStep } from "./steps.ts";
import { currentSituation } from "./views.ts";

/** What the decision rested on. */
export interface Basis {
  record: WorkflowRecord;
  panes: readonly Pane[];
}

/** Synchronous, so that the very next decision counts it against the cap. */
function startPhase(runtime: Runtime, id: string, { record, panes }: Basis): boolean {
  const { store } = runtime;
  const planned = record.phases.find(({ phase }) => phase === id);
  const known = planned && (planned.task?.session ?? preparedFor(runtime, planned));
  const session = known ?? claimName(runtime, panes, planned);
  const worktree = runtime.worktreeOf(session);
  const admitted = admitAgent(store.repo, worktree, record.config.max_agents);
  const after = admitted ? store.apply({ type: "task_admitted", phase: id, session }) : record;
  if (tasksOf(after).some((task) => task.session === session && isOpen(task))) return true;
  if (admitted && known) releaseAgent(store.repo.home, worktree);
  if (known) return false;
  if (admitted) rmdirSync(worktree);
  releaseSessionName(store.repo.home, session);
  return false;
}

/** A command may have acted on the session since the decision, so the session is judged again under its lock. */
async function actOnSession(
  runtime: Runtime,
  action: Action & { session: string },
  { record, panes }: Basis,
  signal: AbortSignal,
): Promise<boolean> {
  const { session } = action;
  using lock = tryLock(runtime.lockPathOf(session));
  if (!lock) return false;
  // Before anything is awaited, so that it comes before the new tasks of the same decision.
  const startsAgent = action.type === "step" && (action.step === "launch" || action.step === "unpark");
  const isAdmitted = action.type === "step" && action.step === "launch" && taskOf(record, session).role === "task";
  const takesRoom = startsAgent && !isAdmitted;
  if (takesRoom && !admitAgent(runtime.store.repo, runtime.worktreeOf(session), record.config.max_agents)) return false;
  if (action.type !== "step") {
    const { state } = taskOf(runtime.store.read(), session);
    if (state.is === "merging" && !state.hold) await mergeTask(runtime, session, signal);
    return true;
  }
  // A look at the screen is harmless even if it is no longer due, and too frequent to judge every session again for.
  const pane = action.step === "inspect" && paneOf(runtime, session, panes);
  if (pane) return inspect(runtime, session, pane);
  const situation = await currentSituation(runtime);
  const { step, status } = situation.verdicts.get(session) ?? {};
  // The main session's nudge is the workflow's decision, not its own verdict's.
  if (step !== action.step && !(action.step === "nudge" && status === "idle")) {
    const isStillParked = situation.observations.get(session)?.signals.parking === "done";
    if (takesRoom && isStillParked) releaseAgent(runtime.store.repo.home, runtime.worktreeOf(session));
    return true;
  }
  try {
    await performStep(runtime, situation, session, action.step, signal);
  } catch (error) {
    // Setup failed, or the agent's program is gone: trying again would end the same way.
    if (!(error instanceof Refusal) || action.step === "close") throw error;
    failTask(runtime, session, error.message);
  }
  return true;
}

async function retire(runtime: Runtime): Promise<void> {
  await clearQueue(runtime);
  runtime.store.deactivate(() => forgetEnvironment(runtime.store));
}

/** Returns false if nothing has changed that the next decision could rest on. */
export async function perform(runtime: Runtime, action: Action, basis: Basis, signal: AbortSignal): Promise<boolean> {
  const { store } = runtime;
  switch (action.type) {
    case "step":
    case "merge":
      return actOnSession(runtime, action, basis, signal);
    case "start":
      return startPhase(runtime, action.phase, basis);
    case "prepare_gate":
      await prepareScratchAhead(runtime, action.lanes, signal);
      return false;
    case "follow":
      return followPullRequest(runtime, signal);
    case "begin":
      await begin(runtime);
      break;
    case "schedule":
      // Not if somebody has changed a budget or a pause since.
      store.apply(({ updated_at }) => (updated_at === basis.record.updated_at ? action.event : undefined));
      break;
    case "want_room":
      wantRoomInRepo(store.repo);
      return false;
    case "release":
      store.apply((record) => (record.state.is === "planning" ? { type: "run_began" } : undefined));
      break;
    case "write_plan":
      writePlan(store);
      break;
    case "replan":
      askToReplan(runtime);
      break;
    case "review":
      await reviewNextPhase(runtime);
      break;
    case "land":
      await land(runtime, signal);
      break;
    case "end":
      // Not if somebody has retried or added something since.
      store.apply(({ updated_at }) =>
        updated_at === basis.record.updated_at ? { type: "ending_began", outcome: action.outcome } : undefined,
      );
      break;
    case "finish":
      await finish(runtime);
      break;
    case "retire":
      await retire(runtime);
      break;
  }
  return true;
}

/** For an action that keeps throwing: say so where a person will see it, and stop trying. */
export function giveUp(runtime: Runtime, action: Action, error: unknown): void {
  const { store } = runtime;
  const problem = messageOf(error).replace(/\.?\s*$/, ".");
  if (action.type === "step" && action.step === "close") {
    store.apply({ type: "task_closed", session: action.session, remark: `Closing it failed: ${problem}` });
  } else if ("session" in action) {
    holdTask(runtime, action.session, `${problem} Put that right.`);
  } else if (action.type === "finish" || action.type === "retire") {
    store.apply(({ state }) => {
      if (state.is !== "ending") return undefined;
      const reason = `${state.outcome.reason ?? ""} Tidying up failed: ${problem}`.trim();
      return { type: "ended", outcome: { ...state.outcome, reason } };
    });
    store.deactivate(() => forgetEnvironment(store));
  } else {
    store.apply({ type: "halted", kind: "fault", cause: `${problem} Put that right.` });
  }
}
