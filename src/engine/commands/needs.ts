import { Refusal } from "../../host/refusal.ts";
import { NO_NEED } from "../contract/commands/command.ts";
import { step } from "../contract/remedies.ts";
import type { Task } from "../contract/shapes.ts";

/** An answer that comes late would be taken for the answer to whatever the agent asks next. */
export function requireNeed({ session, status, need }: Task, needId: string | undefined, untouched: string): void {
  if (needId === undefined || (need?.id ?? NO_NEED) === needId) return;
  const now = need ? `It now waits for something else: ${need.cause}` : `It is now ${status}.`;
  const passed =
    needId === NO_NEED
      ? `${session} has moved on`
      : `Already answered or withdrawn: what ${session} was waiting for has passed`;
  throw new Refusal("conflict", `${passed}, so ${untouched}. ${now}`, [
    step("To see how it stands,", "task_status", session),
  ]);
}
