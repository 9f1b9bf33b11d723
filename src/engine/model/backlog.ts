import { type FindPlace, type Place, whatHoldsUp } from "../contract/backlog.ts";
import { isQueued, statusOf, type WorkflowRecord } from "./workflow.ts";

export function placeOf(record: WorkflowRecord): Place {
  const { id, state, pause, options, undone_by } = record;
  // Only a person moves on one that is run by hand.
  const status = state.is === "by_hand" ? "open" : statusOf(record);
  return {
    id,
    status,
    queued: isQueued(record),
    paused: pause !== undefined,
    after: options.after,
    undone_by,
    need: pause,
  };
}

/** The queued ones among them that have this target, in order. */
export function backlogOf(records: readonly WorkflowRecord[], target: string): WorkflowRecord[] {
  const rankOf = ({ backlog }: WorkflowRecord): number => backlog?.rank ?? 0;
  return records
    .filter((record) => isQueued(record) && record.target === target)
    .toSorted((a, b) => rankOf(a) - rankOf(b) || a.id.localeCompare(b.id));
}

/** Its place, and what holds it there unless it may begin. `records` are those that are live in its repo. */
export function standingInBacklog(
  record: WorkflowRecord,
  records: readonly WorkflowRecord[],
  find: FindPlace,
): { position: number; held_by?: string } {
  const { id, target, created_at, options, backlog } = record;
  const line = backlogOf(records, target);
  const index = line.findIndex((each) => each.id === id);
  const begun = records.filter(
    (each) => each.target === target && !each.backlog && (each.options.queue || each.created_at < created_at),
  );
  const before = options.queue ? [...begun, ...line.slice(0, index)].map(placeOf) : [];
  return { position: index + 1, held_by: backlog?.is_due ? undefined : whatHoldsUp(placeOf(record), before, find) };
}

/** The rank that gives a workflow this position among the others. */
export function rankAt(others: readonly WorkflowRecord[], position: number): number | undefined {
  const ranks = others.map(({ backlog }) => backlog?.rank ?? 0);
  const index = Math.min(position - 1, ranks.length);
  const [before, behind] = [ranks[index - 1], ranks[index]];
  // A rank begins as a time, so one that is queued later still goes behind the last.
  if (before === undefined) return behind === undefined ? undefined : behind - 1;
  return behind === undefined ? before + 1 : (before + behind) / 2;
}
