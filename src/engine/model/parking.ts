import { awakeSince } from "./clock.ts";
import type { Case, Step, Verdict } from "./judge.ts";
import { LIMITS } from "./limits.ts";
import type { AgentPane } from "./observation.ts";
import { isAtRest } from "./signals.ts";

/** Pure: when an agent's process is ended so that it takes no room while it waits, and when it is started again. */

/** These need no process. */
const NEEDS_NO_AGENT: ReadonlySet<Step | undefined> = new Set(["enqueue", "take_verdict", "fail", "close", "confirm"]);
const STAND_IN: AgentPane = { id: "", session: "", owner: "", pid: 0, dead: false, attached: false };

function isWaiting({ status, step }: Verdict): boolean {
  return (step === undefined || step === "inspect") && ["needs_input", "idle", "complete"].includes(status);
}

function hasWaitedLong({ task, signals, config, clock, pane, wanted, isPlanning }: Case, verdict: Verdict): boolean {
  if (pane?.attached || !isWaiting(verdict)) return false;
  // Its tasks may need the very room that it holds.
  if (task.role === "main" && verdict.status === "idle") return wanted?.onHost === true && !isPlanning;
  const isWanted = wanted?.onHost || (wanted?.inRepo && task.role === "task");
  if (verdict.status === "idle") return isWanted === true && signals.failure?.kind === "usage_limit";
  const { byDefault, ifWanted } = LIMITS.parkAfterMs;
  const patience = config.timeouts.park === undefined ? byDefault : config.timeouts.park * 1000;
  // A dialog does not outlive its process.
  return awakeSince(signals.active_at, clock) >= Math.min(patience, isWanted && !signals.dialog ? ifWanted : Infinity);
}

function isStoppedByPause({ signals, pane, isPaused }: Case, { step }: Verdict): boolean {
  const isBetweenTurns = isAtRest(signals) || signals.dialog !== undefined || !pane || pane.dead;
  return isPaused === true && step !== "launch" && (isBetweenTurns || step === "unstall");
}

/** What it would be doing with a process tells whether it needs one. */
function judgeParked(subject: Case, judgeAgent: (subject: Case) => Verdict): Verdict {
  const { signals, unread, isPaused } = subject;
  const verdict = judgeAgent({ ...subject, pane: STAND_IN, toolsLost: false });
  if (verdict.status === "merging" || (verdict.step && NEEDS_NO_AGENT.has(verdict.step))) return verdict;
  if (verdict.wait?.kind === "dialog" && !unread) {
    const cause = `It was parked while it showed a dialog, which is gone: ${verdict.wait.cause}`;
    return { status: "needs_input", wait: { ...verdict.wait, kind: "fault", cause } };
  }
  if (isWaiting(verdict) && !(signals.dialog && unread)) return { ...verdict, step: undefined };
  if (isPaused) return { status: "idle", reason: "It is parked, with its work saved, until its workflow continues." };
  return { status: "starting", reason: "It was parked, and resumes as soon as there is room.", step: "unpark" };
}

export function judgeWithParking(subject: Case, judgeAgent: (subject: Case) => Verdict): Verdict {
  const { task, signals } = subject;
  const hasAgent = task.state.is === "live" || task.state.is === "merging";
  if (hasAgent && signals.parking === "done") return judgeParked(subject, judgeAgent);
  const verdict = judgeAgent(subject);
  if (hasAgent && signals.parking === "begun") return { ...judgeParked(subject, judgeAgent), step: "park" };
  if (verdict.step && NEEDS_NO_AGENT.has(verdict.step)) return verdict;
  const parks = isStoppedByPause(subject, verdict) || hasWaitedLong(subject, verdict);
  return parks ? { ...verdict, step: "park" } : verdict;
}
