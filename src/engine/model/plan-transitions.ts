import { obstacleToChange } from "./replanning.ts";
import type { ReviewVerdict, Subject } from "./review.ts";
import { holdOf, isLost, isOpen, isUnderway, newTask } from "./task.ts";
import { ended, reopened } from "./task-transitions.ts";
import { isConcluded, type PhaseRecord, type WorkflowRecord, withPhase } from "./workflow.ts";

export type PhaseEdit = Partial<Pick<PhaseRecord, "after" | "checks" | "may_change" | "agent" | "model">>;

/** What changes a plan once it exists, and what a reviewer does. */
export type PlanEvent =
  /** The main session has been told that these phases cannot go on. */
  | { type: "replan_asked"; phases: string[] }
  /** `was` says what it replaces, for the reviewer. */
  | { type: "phase_edited"; phase: string; edit: PhaseEdit; was?: string }
  | { type: "phase_dropped"; phase: string; reason: string }
  | { type: "review_began"; session: string; subject: Subject }
  | { type: "review_given"; session: string; verdict: ReviewVerdict }
  | { type: "review_answered"; session: string; fix: string }
  /** It stops at ready, because of what a reviewer or the base's tests found in this tree. */
  | { type: "objected"; tree: string };

function phaseEdited(
  record: WorkflowRecord,
  phase: PhaseRecord,
  { edit, was }: PlanEvent & { type: "phase_edited" },
): WorkflowRecord {
  let { task } = phase;
  if (task && edit.agent) task = { ...task, handed_to: undefined };
  // In a workflow that has ended, the person may have more to change, and then runs it again.
  if (task && isLost(task) && !isConcluded(record)) task = reopened(task);
  else if (task?.state.is === "merging" && holdOf(task)) task = { ...task, state: { ...task.state, hold: undefined } };
  const edits = was ? [...(phase.edits ?? []), was] : phase.edits;
  return withPhase(record, phase.phase, { ...edit, task, edits, with_planner: undefined });
}

/** The phases that came after it come after what it did. */
function phaseDropped(record: WorkflowRecord, dropped: PhaseRecord, reason: string, at: string): WorkflowRecord {
  const task =
    dropped.task && isUnderway(dropped.task)
      ? ended(dropped.task, "cancelled", at, "Its phase was dropped.")
      : dropped.task;
  const phases = record.phases.map((phase): PhaseRecord => {
    if (phase === dropped) return { ...phase, task, dropped: reason, with_planner: undefined };
    return { ...phase, after: [...new Set(phase.after.flatMap((id) => (id === dropped.phase ? dropped.after : id)))] };
  });
  return { ...record, phases };
}

export function nextPlan(record: WorkflowRecord, event: PlanEvent, at: string): WorkflowRecord {
  const { reviews = [], iteration } = record;
  switch (event.type) {
    case "replan_asked": {
      const phases = record.phases.map((phase) =>
        event.phases.includes(phase.phase) ? { ...phase, with_planner: true } : phase,
      );
      return { ...record, phases, replans: (record.replans ?? 0) + 1 };
    }
    case "phase_edited":
    case "phase_dropped": {
      const phase = record.phases.find((each) => each.phase === event.phase);
      if (!phase || obstacleToChange(phase, false, event.type === "phase_edited" ? event.edit : undefined))
        return record;
      return event.type === "phase_edited"
        ? phaseEdited(record, phase, event)
        : phaseDropped(record, phase, event.reason, at);
    }
    case "review_began": {
      if (isConcluded(record) || reviews.some(({ task }) => isUnderway(task) || task.session === event.session))
        return record;
      const task = { ...newTask(event.session, "reviewer", at, true), base: event.subject.commit };
      return { ...record, reviews: [...reviews, { ...event.subject, iteration, task }], objection: undefined };
    }
    case "review_given":
      return {
        ...record,
        reviews: reviews.map((review) => {
          const { task } = review;
          if (task.session !== event.session || task.state.is !== "live") return review;
          return {
            ...review,
            verdict: event.verdict,
            task: { ...task, state: { is: "complete", open: isOpen(task), at } },
          };
        }),
      };
    case "review_answered":
      return {
        ...record,
        reviews: reviews.map((review) =>
          review.task.session === event.session ? { ...review, fix: event.fix } : review,
        ),
      };
    case "objected":
      return { ...record, objection: event.tree };
  }
}
