import { integrationBranch } from "../../../engine/model/branches.ts";
import { isMerged } from "../../../engine/model/phases.ts";
import { standingOf } from "../../../engine/model/task.ts";
import type { WorkflowRecord } from "../../../engine/model/workflow.ts";
import { isSupervised, statusOf } from "../../../engine/model/workflow.ts";
import { isAncestor, requireBranchTip } from "../../../host/git/refs.ts";
import type { Clone } from "./clone.ts";
import type { Lease } from "./lease.ts";
import { unland } from "./unland.ts";

/** The most unfinished work that a dead host takes with it. */
const UNFINISHED_MS = 60_000;

/** What no later worker should have to do again. */
function progressOf(record: WorkflowRecord): string {
  return JSON.stringify([record.iteration, isSupervised(record), record.phases.map(isMerged)]);
}

/** All that one turn of a workflow sends to the remote. */
export class Pushes {
  /** The checkpoint that the remote last took. */
  pushed?: string;
  private progress?: string;
  private pushedAt = 0;
  private hasAskedForPullRequest = false;

  constructor(
    private readonly clone: Clone,
    private readonly lease: Lease,
    private readonly lands: boolean,
  ) {}

  async checkpointIfDue(record: WorkflowRecord): Promise<void> {
    const isWorking = record.phases.some(({ task }) => task && standingOf(task).status === "running");
    const isOld = isWorking && performance.now() - this.pushedAt > UNFINISHED_MS;
    if (isOld || progressOf(record) !== this.progress) await this.checkpoint(record);
  }

  /** A workflow that is ready for review also gets its integration branch pushed. */
  async checkpoint(record: WorkflowRecord): Promise<void> {
    const { clone } = this;
    const branch = integrationBranch(clone.id);
    const review =
      statusOf(record) === "ready" ? { branch, commit: await requireBranchTip(clone.git, branch) } : undefined;
    const checkpoint = await clone.checkpoint(record);
    await this.lease.confirm();
    await clone.remote.pushCheckpoint(checkpoint, review);
    Object.assign(this, { pushed: checkpoint, progress: progressOf(record), pushedAt: performance.now() });
  }

  /** Pushes what the engine ended with. False if the workflow turned out to have more to do. */
  async conclude(record: WorkflowRecord): Promise<boolean> {
    if (statusOf(record) === "merged") return this.land(record);
    await this.checkpoint(record);
    const wantsPullRequest = statusOf(record) === "ready" && record.config.land === "pr" && this.lands;
    if (!wantsPullRequest || this.hasAskedForPullRequest) return true;
    await this.askEngineToLand();
    this.hasAskedForPullRequest = true;
    return false;
  }

  /** The target and the checkpoint that says `merged` move together, so no crash can make it land twice. */
  private async land(record: WorkflowRecord): Promise<boolean> {
    const { clone } = this;
    const { target, id, gated } = record;
    const checkpoint = await clone.checkpoint(record);
    const { cancelling } = await this.lease.confirm();
    if (cancelling && !(await this.hasLanded(record))) {
      await unland(clone);
      return false;
    }
    const outcome = await clone.remote.push(checkpoint, gated && { branch: target, commit: gated.commit });
    switch (outcome.result) {
      case "pushed":
        this.pushed = checkpoint;
        return true;
      case "behind":
        await unland(clone);
        await this.askEngineToLand();
        return false;
      case "refused":
        await unland(
          clone,
          `The remote would not move ${target} (${outcome.objection}). The work is on ${integrationBranch(id)}. ` +
            "Merge that, or put this right.",
        );
        return false;
    }
  }

  /** An earlier holder may have pushed it, and died before it could say so. */
  private async hasLanded({ target, gated }: WorkflowRecord): Promise<boolean> {
    const { git, remote } = this.clone;
    await remote.fetch(target);
    const tip = await remote.tip(target);
    return gated !== undefined && tip !== undefined && isAncestor(git, gated.commit, tip);
  }

  private async askEngineToLand(): Promise<void> {
    await this.clone.call({ command: "workflow_land", options: { timeout: 0 } });
  }
}
