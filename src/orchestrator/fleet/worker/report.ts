import type { Workflow, WorkflowReport } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { Entry } from "../protocol.ts";

const ROUTES: Record<string, string> = { land: "land", run: "retry" };

/** The engine's advice names its command line, which cannot reach a workflow on the fleet. */
function inRestTerms(reason: string | undefined): string | undefined {
  return reason?.replace(
    /run: cosaw-mcp workflow-(land|run) (\S+)/g,
    (_, command: string, id: string) => `POST /api/workflows/${id}/${ROUTES[command]}`,
  );
}

/** The entry with the engine's report in it, apart from what only the fleet knows. */
export function withReport(entry: Entry, { workflow, tasks }: WorkflowReport): Entry {
  const { repo, host, created_at, updated_at } = entry.report.workflow;
  // An end in the clone is no end until it is pushed.
  const isPushing = entry.stage === "held" && hasEnded(workflow.status);
  const standing: Partial<Workflow> = isPushing
    ? { status: "running", reason: undefined }
    : { reason: inRestTerms(workflow.reason) };
  return {
    ...entry,
    report: { workflow: { ...workflow, ...standing, repo, host, created_at, updated_at }, tasks },
  };
}
