import type { NeedKind, WorkflowStatus } from "./statuses.ts";
import { hasEnded } from "./statuses.ts";

/** Pure: when a queued workflow may begin. One host's supervisor and the fleet go by the same rule. */

/** The part of a Workflow that it depends on. */
export interface Place {
  id: string;
  status: WorkflowStatus;
  queued?: boolean;
  paused?: boolean;
  after?: string;
  undone_by?: string;
  need?: { kind: NeedKind };
}

export type FindPlace = (id: string) => Place | undefined;

function hasLanded(id: string | undefined, find: FindPlace): boolean {
  return id === undefined || (find(id)?.status === "merged" && !find(id)?.undone_by);
}

/** It gets on by itself, or will as soon as its turn comes. */
function holdsUpOthers({ status, queued, paused, after, need }: Place, find: FindPlace): boolean {
  if (queued) return !paused && hasLanded(after, find);
  return status === "planning" || status === "running" || need?.kind === "daily_budget";
}

/** It will end with no person's help, if nothing goes wrong. */
export function willGoOn(place: Place, find: FindPlace): boolean {
  const named = place.queued && !place.paused && place.after !== undefined && find(place.after);
  return holdsUpOthers(place, find) || (named ? willGoOn(named, find) : false);
}

/** Why it may not begin yet. `before` is empty unless it waits its turn. */
export function whatHoldsUp({ after }: Place, before: readonly Place[], find: FindPlace): string | undefined {
  if (after !== undefined && !hasLanded(after, find)) {
    const named = find(after);
    if (!named) return `It comes after ${after}, which is gone.`;
    const how =
      hasEnded(named.status) || named.status === "needs_input"
        ? ` That ${named.undone_by ? "has been undone" : `is ${named.status}`}.`
        : "";
    return `It begins once ${after} has landed.${how}`;
  }
  const last = before.findLast((place) => holdsUpOthers(place, find));
  return last && `It is in the backlog, behind ${last.id}.`;
}
