import type { Workflow, WorkflowReport } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { Entry } from "../protocol.ts";

/** The entry with the engine's report in it, apart from what only the fleet knows. */
export function withReport(entry: Entry, { workflow, tasks }: WorkflowReport): Entry {
  const { repo, after, host, created_at, updated_at } = entry.report.workflow;
  // An end in the clone is no end until it is pushed.
  const isPushing = entry.stage === "held" && hasEnded(workflow.status);
  const standing: Partial<Workflow> = isPushing ? { status: "running", reason: undefined, need: undefined } : {};
  return {
    ...entry,
    report: { workflow: { ...workflow, ...standing, repo, after, host, created_at, updated_at }, tasks },
  };
}
