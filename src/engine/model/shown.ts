import type { Need } from "../contract/needs.ts";
import { wordNeed } from "../contract/remedies.ts";
import { standingOf, type TaskRecord, type Wait } from "./task.ts";
import type { Notice, WorkflowRecord } from "./workflow.ts";

/** Why something has its status: as data for programs, and in the command line's words for people. */
export interface Explanation {
  reason?: string;
  need?: Need;
}

function describeWait(taken: (Notice & { is: "no_room" })["taken"]): string {
  if (!taken) return "Waiting to launch: other workflows' agents go first, or are waiting out a rate limit.";
  return `Waiting for room: ${taken.limit} is taken by ${taken.by.join(", ")}.`;
}

function needOf(subject: Omit<Need, "id" | "kind" | "cause">, { kind, cause, since }: Wait): Need {
  const occasion = JSON.stringify([subject.workflow_id, subject.session, kind, since]);
  return { id: Bun.SHA256.hash(occasion, "hex").slice(0, 12), kind, cause, ...subject };
}

function explained(need: Need): Explanation {
  return { reason: wordNeed(need), need };
}

export function explainTask({ id }: WorkflowRecord, task: TaskRecord): Explanation {
  const { reason, wait } = standingOf(task);
  return wait ? explained(needOf({ workflow_id: id, session: task.session }, wait)) : { reason };
}

/** `planFile` is where a plan-only workflow's plan is, on this host. */
export function explainWorkflow(record: WorkflowRecord, planFile = "<plan file>"): Explanation {
  const { id, state, notice, pause, backlog, warning } = record;
  if (state.is === "halted") return explained(needOf({ workflow_id: id }, state.hold));
  if (state.is === "ended") {
    const { reason, need: kind } = state.outcome;
    if (!kind) return { reason };
    const subject = { workflow_id: id, ...(kind === "plan" && { plan_file: planFile }) };
    return explained(needOf(subject, { kind, cause: reason ?? "", since: state.at }));
  }
  if (pause) return explained(needOf({ workflow_id: id }, pause));
  if (backlog && state.is === "by_hand") return { reason: backlog.held_by ?? "It is in the backlog." };
  switch (notice?.is) {
    case "session_waits": {
      const { session, wait } = notice;
      return explained(needOf({ workflow_id: id, session }, { ...wait, cause: `${session}: ${wait.cause}` }));
    }
    case "no_room":
      return { reason: describeWait(notice.taken) };
    default:
      return { reason: notice?.reason ?? warning?.text };
  }
}
