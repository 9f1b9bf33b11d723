import { type PhaseRecord, phaseOf, reviewNumber, type WorkflowRecord } from "./workflow.ts";

/** Names a phase's files and branch. */
export function phaseKey({ phase, slug }: Pick<PhaseRecord, "phase" | "slug">): string {
  return `${phase}-${slug}`;
}

export function integrationBranch(id: string): string {
  return `cosaw/${id}/integration`;
}

export function checkpointBranch(id: string): string {
  return `cosaw/${id}/checkpoint`;
}

export function branchOf(record: WorkflowRecord, session: string): string {
  const phase = phaseOf(record, session);
  if (phase) return `cosaw/${record.id}/task/${phaseKey(phase)}`;
  const review = reviewNumber(record, session);
  return review === 0 ? `cosaw/${record.id}/main` : `cosaw/${record.id}/review/${review}`;
}

/** Holds what a task made and its branch does not. It is no branch, so it never lands, and `git push --all` leaves it. */
export function sideRef(record: WorkflowRecord, session: string, kind: "ignored" | "abandoned" | "reopened"): string {
  const phase = phaseOf(record, session);
  return `refs/cosaw/${record.id}/${kind}/${phase ? phaseKey(phase) : "main"}`;
}
