import { quoted } from "./evidence.ts";
import { LIMITS } from "./limits.ts";
import { isMerged, unlandedPhases } from "./phases.ts";
import { isOutstanding, standingOf, type TaskRecord } from "./task.ts";
import { currentPhases, landingOf, type PhaseRecord, type WorkflowRecord } from "./workflow.ts";

/** Pure: when work needs a reviewer, and what follows from a verdict. */

export interface Finding {
  text: string;
  path?: string;
  line?: number;
}

export interface ReviewVerdict {
  verdict: "approve" | "revise" | "reject";
  summary: string;
  findings?: Finding[];
}

/** What a reviewer is shown. */
export interface Subject {
  /** The commit that the work is compared with. */
  from: string;
  commit: string;
  /** The verdict holds for this tree and no other. */
  tree: string;
  /** Absent when it is the whole workflow. */
  phase?: string;
}

export interface Review extends Subject {
  iteration: number;
  task: TaskRecord;
  verdict?: ReviewVerdict;
  /** The phase that was added to deal with its findings. */
  fix?: string;
}

export type ReviewStep =
  | { is: "approved" }
  | { is: "wait" }
  /** Of one phase, or else of the whole workflow. */
  | { is: "review"; phase?: PhaseRecord }
  | { is: "fix"; review: Review; round: number }
  /** Only a person can land it. */
  | { is: "stop"; cause: string };

export function reviewsOf(record: WorkflowRecord): Review[] {
  return (record.reviews ?? []).filter(({ iteration }) => iteration === record.iteration);
}

export function describeFinding({ text, path, line }: Finding): string {
  return path ? `${path}${line ? `:${line}` : ""}: ${text}` : text;
}

export function describeVerdict({ summary, findings = [] }: ReviewVerdict): string {
  const listed = findings.slice(0, LIMITS.quotedFindings).map((finding) => quoted(describeFinding(finding)));
  const more = findings.length > listed.length ? [`and ${findings.length - listed.length} more`] : [];
  return `${quoted(summary)}${listed.length > 0 ? ` Its findings: ${[...listed, ...more].join(", ")}.` : ""}`;
}

/** `round`: how many fixes the work under review has had. */
function stepAfter(record: WorkflowRecord, review: Review | undefined, round: number, phase?: PhaseRecord): ReviewStep {
  const { verdict } = review ?? {};
  // A person who has heard that there was no verdict, and runs the workflow again, gets a new reviewer.
  if (!review || (!verdict && record.objection)) return { is: "review", phase };
  const reviewer = phase ? `The reviewer of phase ${phase.phase}` : "The reviewer";
  if (!verdict)
    return { is: "stop", cause: `${reviewer} gave no verdict. ${standingOf(review.task).reason ?? ""}`.trim() };
  if (verdict.verdict === "approve") return { is: "approved" };
  if (verdict.verdict === "reject")
    return { is: "stop", cause: `${reviewer} rejected the work: ${describeVerdict(verdict)}` };
  // A fix that failed or was dropped has answered nothing.
  if (round < LIMITS.revisions && !review.fix) return { is: "fix", review, round: round + 1 };
  const fixes = `${round} ${round === 1 ? "fix" : "fixes"}`;
  return { is: "stop", cause: `${reviewer} still asks for changes, after ${fixes}: ${describeVerdict(verdict)}` };
}

function isAnswered(record: WorkflowRecord, review: Review | undefined): boolean {
  return review?.fix !== undefined && isMerged(record.phases.find(({ phase }) => phase === review.fix));
}

/** Each merged phase has a reviewer of its own, one at a time, while the queue goes on. */
export function nextPhaseReviewStep(record: WorkflowRecord): ReviewStep {
  const reviews = reviewsOf(record);
  if (reviews.some(({ task }) => isOutstanding(task))) return { is: "wait" };
  const steps = currentPhases(record)
    .filter(isMerged)
    .flatMap((phase) => {
      const review = reviews.findLast((each) => each.phase === phase.phase);
      return isAnswered(record, review) ? [] : [stepAfter(record, review, phase.revision ?? 0, phase)];
    });
  return (
    steps.find(({ is }) => is === "review" || is === "fix") ??
    steps.find(({ is }) => is === "stop") ?? { is: "approved" }
  );
}

/** What stands between the merged work, whose tree this is, and landing. */
export function nextReviewStep(record: WorkflowRecord, tree: string): ReviewStep {
  // A person who has been told the objection to this very work may land it all the same.
  if (landingOf(record.state) && record.objection === tree) return { is: "approved" };
  const mode = record.config.review ?? "off";
  if (mode === "phase") return nextPhaseReviewStep(record);
  const reviews = reviewsOf(record);
  if (reviews.some(({ task }) => isOutstanding(task))) return { is: "wait" };
  const isDisputed = unlandedPhases(record).some(({ task }) => task?.test_changes?.disputed);
  if (mode === "off" && isDisputed) {
    return { is: "stop", cause: "With review off, a change to the tests that hides a failure is for you to judge." };
  }
  if (mode === "off" || (mode === "auto" && !record.from_goal && !isDisputed)) return { is: "approved" };
  const latest = reviews.at(-1);
  const holds = latest?.tree === tree && !isAnswered(record, latest);
  return stepAfter(record, holds ? latest : undefined, reviews.filter(({ fix }) => fix).length);
}
