import { readKnownRepos } from "../../engine/contract/home.ts";
import type { Workflow, WorkflowReport } from "../../engine/contract/shapes.ts";
import { hasEnded, WORKFLOW_STATUSES } from "../../engine/contract/statuses.ts";
import { Refusal } from "../../host/refusal.ts";
import type { CosawBackend } from "../backend/backend.ts";
import type { WorkflowTable } from "../database/workflows.ts";
import { endedFromOutside } from "./endings.ts";
import type { Mirror } from "./mirror.ts";

/** One that is open, or ready, can rest for weeks, and each question about it starts git. */
const ASK_AGAIN_MS = 60_000;
const MOST_PER_STATUS = 1000;

type Standing = Pick<Workflow, "status" | "pr_url">;

/** A pull request lives on without the repo that it came from. */
function isUnfinished({ status, pr_url }: Standing): boolean {
  return !hasEnded(status) || (status === "ready" && !pr_url);
}

/**
 * Ends the mirror's copy of a workflow that the engine no longer has, and so will never report again. Its
 * `updated_at` stays, so that any word from the engine outranks this.
 */
export class LostWorkflows {
  private askedAt = new Map<string, number>();

  constructor(
    private readonly home: string,
    private readonly table: WorkflowTable,
    private readonly mirror: Mirror,
    private readonly engine: CosawBackend,
  ) {}

  /** Asks after each unfinished workflow that a catch-up did not mention. */
  async search(mentioned: readonly WorkflowReport[]): Promise<void> {
    const present = new Set(mentioned.map(({ workflow }) => workflow.id));
    const repos = readKnownRepos(this.home);
    const silent = WORKFLOW_STATUSES.filter((status) => isUnfinished({ status }))
      .flatMap((status) => this.table.list({ status, limit: MOST_PER_STATUS }))
      .filter(({ id }) => !present.has(id) && this.findOwn(id, repos));
    const earlier = this.askedAt;
    this.askedAt = new Map();
    for (const { id, repo } of silent) {
      const last = earlier.get(id) ?? Number.NEGATIVE_INFINITY;
      const isDue = performance.now() - last >= ASK_AGAIN_MS;
      this.askedAt.set(id, isDue ? performance.now() : last);
      if (!isDue) continue;
      await this.engine.call("workflow_get", { workflow_id: id, repo }).then(
        (workflow) => this.mirror.recordWorkflow(workflow, "local"),
        (error: unknown) => this.settle(id, error),
      );
    }
  }

  /** Ends the workflow, if this failure of `workflow_get` shows that it is lost. */
  settle(id: string, error: unknown): void {
    const workflow = this.findOwn(id);
    if (!workflow || !(error instanceof Refusal)) return;
    const end = (status: "cancelled" | "failed", reason: string): void =>
      this.mirror.recordWhole([endedFromOutside({ workflow, tasks: [] }, status, reason)]);
    if (error.code === "not_found") {
      end("cancelled", `${workflow.repo} has no record of it any more: its launch failed, or the record was removed.`);
    } else if (error.code === "invalid") {
      end("failed", `Its repo, ${workflow.repo}, is gone or cannot be opened. Put that back, then retry it.`);
    }
  }

  /** An engine with another home may report here too, and this one cannot speak for its repos. */
  private findOwn(id: string, repos = readKnownRepos(this.home)): Workflow | undefined {
    const stored = this.table.get(id);
    if (stored?.origin !== "local" || !isUnfinished(stored.workflow)) return undefined;
    return repos.some(({ root }) => root === stored.workflow.repo) ? stored.workflow : undefined;
  }
}
