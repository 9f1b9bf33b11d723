import { branchTip, isAncestor } from "../../../host/git/refs.ts";
import { integrationBranch } from "../../model/branches.ts";
import type { Gated, WorkflowRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { readFenceNote } from "../../store/fenced.ts";
import { pushedTip, takeInPushed } from "../catch-up.ts";
import { startRepair } from "../landing/repair.ts";
import { addressOfPullRequest } from "../pull-requests/address.ts";
import { publish } from "../pull-requests/publish.ts";
import { NeedsPerson } from "../queue/commit.ts";
import type { Destination } from "./destination.ts";
import { NETWORK_TIMEOUT_MS, pushRemoteOf, targetTip } from "./upstream.ts";

/** Gets the gated branch onto the remote, never by force. */
export type BranchPush = (
  runtime: Runtime,
  gated: Gated,
  record: WorkflowRecord,
  signal?: AbortSignal,
) => Promise<void>;

export const pushBranch: BranchPush = async ({ git }, _, record, signal) => {
  const branch = integrationBranch(record.id);
  const remote = await pushRemoteOf(git, record.target);
  const pushed = await git.attempt(["push", "--quiet", "--", remote, `refs/heads/${branch}:refs/heads/${branch}`], {
    timeoutMs: NETWORK_TIMEOUT_MS,
    signal,
  });
  if (pushed.code !== 0) {
    throw new NeedsPerson(
      `Pushing ${branch} to ${remote} failed: ${pushed.stderr.trim() || "it timed out."} Put that right`,
    );
  }
};

/** Whether somebody has pushed to the branch meanwhile. Their commits are then taken in, and all is gated again. */
async function takesInOthersCommits(runtime: Runtime, { commit }: Gated): Promise<boolean> {
  const theirs = await pushedTip(runtime);
  if (!theirs) return false;
  const conflicts = await takeInPushed(runtime, theirs);
  if (conflicts.length > 0) {
    const summary = "Somebody has pushed commits to the pull request, which conflict with the workflow's work.";
    startRepair(runtime, {
      target: theirs,
      summary,
      conflicts,
      evidence: `There are conflict markers in:\n\n- ${conflicts.join("\n- ")}`,
    });
  }
  return conflicts.length > 0 || (await branchTip(runtime.git, integrationBranch(runtime.store.id))) !== commit;
}

/** The target is upstream's, and only a person's merge of the pull request moves it. */
export function pullRequest(runtime: Runtime, push: BranchPush, signal?: AbortSignal): Destination {
  const { git, store } = runtime;
  const tip = (): Promise<string> => targetTip(git, store.read());
  return {
    tip,
    async deliver(gated, finalRecord) {
      if (await takesInOthersCommits(runtime, gated)) return { is: "target_moved" };
      await push(runtime, gated, finalRecord, signal);
      store.apply({ type: "pushed_branch_seen", tip: gated.commit });
      const url = await publish(runtime, gated, signal);
      // A fleet's worker would hold its place for as long as people take to review.
      const follow =
        store.read().config.follow_pr && !readFenceNote(store.repo) && addressOfPullRequest(url) !== undefined;
      store.apply({ type: "pull_request_opened", url, follow });
      return { is: "waiting", need: "pull_request", cause: `The pull request is open: ${url}` };
    },
    holds: async (commit) => isAncestor(git, commit, await tip()),
  };
}
