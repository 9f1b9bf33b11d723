import { requireBranchTip, treeOfCommit } from "../../../host/git/refs.ts";
import { integrationBranch, phaseKey } from "../../model/branches.ts";
import {
  describeFinding,
  nextPhaseReviewStep,
  nextReviewStep,
  type Review,
  type ReviewStep,
  type Subject,
} from "../../model/review.ts";
import type { NewPhase } from "../../model/transition.ts";
import { tasksOf, unusedPhaseId, type WorkflowRecord } from "../../model/workflow.ts";
import { claimReviewerName } from "../../session/names.ts";
import { fill } from "../../session/prompts/compose.ts";
import type { Runtime } from "../../session/runtime.ts";
import { releaseSessionName } from "../../store/sessions.ts";

/** Starts reviewers and the fixes that they ask for, and stops a workflow at ready where they object. */

async function beginReview(runtime: Runtime, subject: Subject): Promise<void> {
  const { store, tmux } = runtime;
  const session = claimReviewerName(runtime, await tmux.listPanes(), (store.read().reviews?.length ?? 0) + 1);
  const record = store.apply({ type: "review_began", session, subject });
  if (!tasksOf(record).some((task) => task.session === session)) releaseSessionName(store.repo.home, session);
}

function addFix({ store }: Runtime, { task, verdict }: Review, revision: number): void {
  const findings = (verdict?.findings ?? []).map((finding) => `- ${describeFinding(finding)}`).join("\n");
  store.apply((record) => {
    const phase: NewPhase = {
      phase: unusedPhaseId(record, "review"),
      slug: "fix-findings",
      after: [],
      caveman: true,
      revision,
    };
    store.writeDocument("briefs", phaseKey(phase), fill("fix", { summary: verdict?.summary ?? "", findings }));
    return [
      { type: "repair_added", phase },
      { type: "review_answered", session: task.session, fix: phase.phase },
    ];
  });
}

async function takeStep(runtime: Runtime, step: ReviewStep, whole?: Subject): Promise<void> {
  if (step.is === "fix") addFix(runtime, step.review, step.round);
  if (step.is !== "review") return;
  const { from, to: commit } = step.phase?.task?.merge ?? {};
  const subject =
    from && commit ? { from, commit, tree: await treeOfCommit(runtime.git, commit), phase: step.phase?.phase } : whole;
  if (subject) await beginReview(runtime, subject);
}

export function reviewNextPhase(runtime: Runtime): Promise<void> {
  return takeStep(runtime, nextPhaseReviewStep(runtime.store.read()));
}

/** The merged work, without what an earlier landing put on top of it. */
export function workAt({ gated }: WorkflowRecord, tip: string): string {
  return gated?.commit === tip ? (gated.work ?? tip) : tip;
}

/** Whether the work at the integration branch's tip may land. If not, it has set going whatever comes first. */
export async function passesReview(runtime: Runtime, onto: string): Promise<boolean> {
  const { store, git } = runtime;
  const record = store.read();
  const commit = workAt(record, await requireBranchTip(git, integrationBranch(record.id)));
  const tree = await treeOfCommit(git, commit);
  const step = nextReviewStep(record, tree);
  if (step.is === "approved") return true;
  if (step.is === "stop") {
    store.apply([
      { type: "objected", tree },
      {
        type: "ending_began",
        outcome: {
          status: "ready",
          need: "review",
          reason: `${step.cause} The work has not landed. Feedback would start another iteration, and cancelling leaves it on its branch.`,
        },
      },
    ]);
  }
  // Against the target as it was when the two last met, so that other people's commits do not show.
  const from = (await git.ask(["merge-base", commit, onto])) ?? record.base;
  await takeStep(runtime, step, { from, commit, tree });
  return false;
}
