import { Refusal } from "../../../host/refusal.ts";
import type { LaunchOptions } from "../../contract/launch-options.ts";
import { step } from "../../contract/remedies.ts";
import { backlogOf, placeOf, standingInBacklog } from "../../model/backlog.ts";
import type { Event } from "../../model/transition.ts";
import { type BacklogEntry, isQueued, type WorkflowRecord } from "../../model/workflow.ts";
import type { Repo } from "../../store/repo.ts";
import { activeStores, findRecord, type WorkflowStore } from "../../store/workflow-store.ts";
import { listForDigest } from "../../supervisor/digest.ts";

export function waitsToBegin({ queue, after }: LaunchOptions): boolean {
  return queue === true || after !== undefined;
}

/** One that it names exists already, so only its own id could close a circle. */
export function checkAfter(repo: Repo, { id, after }: LaunchOptions & { id?: string }): void {
  if (after === undefined) return;
  if (after === id) throw new Refusal("invalid", `Workflow ${id} cannot come after itself. Nothing was started.`);
  if (findRecord(repo, after)) return;
  throw new Refusal("not_found", `There is no workflow ${after} to come after. Nothing was started.`, [
    step("To list them,", "workflow_list"),
  ]);
}

export function activeRecords(repo: Repo): WorkflowRecord[] {
  return activeStores(repo).flatMap((store) => store.readIfAble() ?? []);
}

export function enqueueWorkflow(store: WorkflowStore, { target }: WorkflowRecord, holds: BacklogEntry["holds"]): Event {
  listForDigest(store);
  const last = backlogOf(activeRecords(store.repo), target).at(-1)?.backlog?.rank ?? 0;
  return { type: "queued", entry: { holds, rank: Math.max(Date.now(), last + 1) } };
}

/** The supervisor would do this at its next look, which is too late for the command's own answer. */
export function notePlace(store: WorkflowStore): void {
  const records = activeRecords(store.repo);
  const record = records.find(({ id }) => id === store.id);
  if (!record || !isQueued(record)) return;
  const change = standingInBacklog(record, records, (id) => {
    const named = findRecord(store.repo, id);
    return named && placeOf(named);
  });
  store.apply({ type: "backlog_noted", change });
}
