import type { Need } from "../contract/needs.ts";
import { wordNeed } from "../contract/remedies.ts";
import { standingOf, type TaskRecord, type Wait } from "./task.ts";
import type { WorkflowRecord } from "./workflow.ts";

/** Why something has its status: as data for programs, and in the command line's words for people. */
export interface Explanation {
  reason?: string;
  need?: Need;
}

export const NO_ROOM =
  "Waiting to launch: other workflows' agents fill max_parallel or max_agents, or are waiting out a rate limit.";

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
export function explainWorkflow({ id, state, notice }: WorkflowRecord, planFile = "<plan file>"): Explanation {
  if (state.is === "halted") return explained(needOf({ workflow_id: id }, state.hold));
  if (state.is === "ended") {
    const { reason, need: kind } = state.outcome;
    if (!kind) return { reason };
    const subject = { workflow_id: id, ...(kind === "plan" && { plan_file: planFile }) };
    return explained(needOf(subject, { kind, cause: reason ?? "", since: state.at }));
  }
  switch (notice?.is) {
    case "session_waits": {
      const { session, wait } = notice;
      return explained(needOf({ workflow_id: id, session }, { ...wait, cause: `${session}: ${wait.cause}` }));
    }
    case "no_room":
      return { reason: NO_ROOM };
    default:
      return { reason: notice?.reason };
  }
}
