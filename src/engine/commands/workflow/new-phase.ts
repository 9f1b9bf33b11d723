import { Refusal } from "../../../host/refusal.ts";
import { checkPhaseGraph, type PlannedPhase } from "../../contract/plan.ts";
import { phaseKey } from "../../model/branches.ts";
import type { Event, NewPhase } from "../../model/transition.ts";
import type { WorkflowRecord } from "../../model/workflow.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";

type Planned = PlannedPhase & { caveman?: boolean };

export function newPhase({
  phase,
  slug,
  after = [],
  caveman = true,
  checks,
  may_change,
  agent,
  model,
}: Planned): NewPhase {
  return { phase, slug, after, caveman, checks, may_change, agent, model };
}

/** Refuses a phase that could never start, among the workflow's others. */
export function checkPlace(record: WorkflowRecord, placed: Pick<NewPhase, "phase" | "slug" | "after">): void {
  checkPhaseGraph([...record.phases.filter(({ phase }) => phase !== placed.phase), placed]);
  const gone = record.phases.find(({ phase, dropped }) => dropped !== undefined && placed.after.includes(phase));
  if (!gone) return;
  throw new Refusal("invalid", `Phase ${gone.phase} has been dropped, so none can come after it. Nothing was changed.`);
}

/** Adding the same phase twice is harmless, so that a caller who lost the answer can ask again. */
export function addPhase(store: WorkflowStore, record: WorkflowRecord, planned: Planned): Event | undefined {
  const added = newPhase(planned);
  const existing = record.phases.find(({ phase }) => phase === added.phase);
  if (existing) {
    const termsOf = ({ slug, after, checks = [], may_change = [], agent, model }: NewPhase) => [
      slug,
      after,
      checks,
      may_change,
      agent,
      model,
    ];
    const hasSameBrief = store.readDocument("briefs", phaseKey(existing)) === planned.brief;
    if (hasSameBrief && existing.dropped === undefined && Bun.deepEquals(termsOf(existing), termsOf(added)))
      return undefined;
    throw new Refusal(
      "conflict",
      `Workflow ${record.id} already has a phase ${added.phase} (${existing.slug}). Use another id; nothing was changed.`,
    );
  }
  checkPlace(record, added);
  store.writeDocument("briefs", phaseKey(added), planned.brief);
  return { type: "phase_added", phase: added };
}
