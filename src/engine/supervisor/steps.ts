import type { Pane } from "../../host/tmux.ts";
import { enqueue } from "../integration/queue/queue.ts";
import type { Situation } from "../model/assess.ts";
import type { Step } from "../model/judge.ts";
import type { Observation } from "../model/observation.ts";
import { describeVerdict } from "../model/review.ts";
import type { Role } from "../model/task.ts";
import { isSupervised, phaseOf, taskOf } from "../model/workflow.ts";
import { deliverBrief, deliverMessages } from "../session/delivery.ts";
import { hasSettled, inspect } from "../session/inspect.ts";
import { changeSignals } from "../session/intake.ts";
import { gatherKnowledge, prepareLaunch } from "../session/knowledge.ts";
import { close, failTask, handOver, instruct, launch, migrate, restart, revive } from "../session/lifecycle.ts";
import { park, unpark } from "../session/parking.ts";
import { INSTRUCTIONS } from "../session/prompts/instructions.ts";
import { confirmReceipt } from "../session/receipt.ts";
import { runningAgent } from "../session/running-agent.ts";
import type { Runtime } from "../session/runtime.ts";
import { patchSignals } from "../store/signals.ts";

function nudge(runtime: Runtime, session: string, role: Role, { signals }: Observation): void {
  const forTask = signals.claim ? INSTRUCTIONS.nudgeBackground : INSTRUCTIONS.nudge;
  const instruction = { task: forTask, main: INSTRUCTIONS.nudgePlanner, reviewer: INSTRUCTIONS.nudgeReviewer }[role];
  instruct(runtime, session, instruction());
  runtime.store.apply({ type: "remedy_tried", session, remedy: "nudges" });
}

function takeVerdict({ store }: Runtime, session: string, { signals }: Observation): void {
  const verdict = signals.claim?.report.review;
  if (!verdict) return;
  store.log({ type: "review", session, status: verdict.verdict, detail: describeVerdict(verdict) });
  store.apply({ type: "review_given", session, verdict });
}

async function brief(runtime: Runtime, session: string, pane: Pane, signal?: AbortSignal): Promise<void> {
  const phase = phaseOf(runtime.store.read(), session);
  if (phase) await gatherKnowledge(runtime, phase, session, "delivery");
  await deliverBrief(runtime, session, pane, signal);
}

async function compact(runtime: Runtime, session: string, pane: Pane): Promise<void> {
  changeSignals(runtime, session, (signals) => {
    signals.context.compact_asked = true;
    signals.active_at = Date.now();
  });
  await runtime.driverOf(session).compact?.(runningAgent(runtime, session, pane));
}

function askForHandoff(runtime: Runtime, session: string, isMain: boolean): void {
  instruct(runtime, session, INSTRUCTIONS.handoff(isMain ? "cosaw_session_migrate" : "cosaw_report_handoff"));
  changeSignals(runtime, session, (signals) => {
    signals.context.handoff_asked = true;
  });
}

/** Steps that leave no other trace in the event log. */
const LOGGED_STEPS: ReadonlySet<Step> = new Set([
  "nudge",
  "carry_on",
  "resume_after_limit",
  "unstall",
  "compact",
  "ask_handoff",
]);

/** The caller holds the session's lock, and took the situation while holding it. */
export async function performStep(
  runtime: Runtime,
  situation: Situation,
  session: string,
  step: Step,
  signal?: AbortSignal,
): Promise<void> {
  const seen = situation.observations.get(session);
  if (!seen) return;
  const { pane } = seen;
  const { reason } = situation.verdicts.get(session) ?? {};
  const { role } = taskOf(situation.record, session);
  const isMain = role === "main";
  if (LOGGED_STEPS.has(step)) runtime.store.log({ type: step, session, detail: reason });
  if (step === "carry_on" || step === "resume_after_limit") {
    patchSignals(runtime.folderOf(session), { continued_at: Date.now() });
  }

  switch (step) {
    case "launch":
      prepareLaunch(runtime, situation.record, session);
      return launch(runtime, session, pane, signal);
    case "revive":
      return revive(runtime, session, pane, signal);
    case "inspect":
      if (pane) await inspect(runtime, session, pane);
      return;
    case "brief":
      return pane && brief(runtime, session, pane, signal);
    case "deliver":
      return pane && deliverMessages(runtime, session, pane, signal);
    case "confirm":
      return confirmReceipt(runtime, session, pane, signal);
    case "nudge":
      return nudge(runtime, session, role, seen);
    case "carry_on":
      return instruct(runtime, session, INSTRUCTIONS.carryOn());
    case "resume_after_limit":
      return restart(runtime, session, "the usage limit that paused it has reset", { signal });
    case "hand_over":
      return handOver(runtime, session, signal);
    case "unstall":
      runtime.store.apply({ type: "remedy_tried", session, remedy: "stalls" });
      return restart(runtime, session, "it had stalled", { signal });
    case "rewire":
      runtime.store.apply({ type: "remedy_tried", session, remedy: "restarts" });
      // A main session whose plan is running has nothing to carry on with.
      return restart(runtime, session, "its cosaw tools had stopped answering", {
        signal,
        prompt: !(isMain && isSupervised(situation.record)),
      });
    case "compact":
      return pane && compact(runtime, session, pane);
    case "ask_handoff":
      return askForHandoff(runtime, session, isMain);
    case "migrate":
      return migrate(runtime, session, signal);
    case "park":
      return park(runtime, session);
    case "unpark":
      return unpark(runtime, session, signal);
    case "enqueue":
      return (await hasSettled(runtime, session, pane, signal)) ? enqueue(runtime, session) : undefined;
    case "take_verdict":
      return takeVerdict(runtime, session, seen);
    case "fail":
      return failTask(runtime, session, reason ?? "It failed.");
    case "close":
      return close(runtime, session);
  }
}
