import type { WorkflowRecord } from "../model/workflow.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { paragraphs } from "./prompts/compose.ts";

export function feedbackName(iteration: number): string {
  return `feedback-${iteration}`;
}

/** All that the workflow's owner has asked for: the goal or the plan's purpose, and then each round of feedback. */
export function goalOf(store: WorkflowStore, { purpose, iteration }: WorkflowRecord): string {
  const rounds = Array.from({ length: iteration }, (_, index) =>
    store.readDocument("prompts", feedbackName(index + 1)),
  );
  return paragraphs(
    `<goal>\n${(store.readDocument("prompts", "goal") ?? purpose).trim()}\n</goal>`,
    ...rounds.map((feedback) => feedback && `Its owner then added:\n\n<feedback>\n${feedback.trim()}\n</feedback>`),
  );
}
