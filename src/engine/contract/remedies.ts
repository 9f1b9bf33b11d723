import { type Step, type Surface, withAdvice } from "../../host/advice.ts";
import type { CommandName } from "../contract/commands/index.ts";
import type { Need } from "./needs.ts";
import type { NeedKind } from "./statuses.ts";
import { commandLine } from "./surfaces.ts";

/** The commands that advice may name. Those that are not a `CommandName` exist only on the command line. */
export type Advised =
  CommandName | "attach" | "doctor" | "gc" | "init" | "run_plan" | "status" | "report" | "diff" | "logs";

/** A step of advice, such as `step("To retry,", "task_retry", session)`. */
export function step(opening: string, command: Advised, subject?: string, flag?: string): Step {
  return { opening, act: { command, subject, flag } };
}

/** The kind of need decides what is to be done. Each surface decides how its reader does that. */
export function stepsFor({ kind, workflow_id: id, session, plan_file }: Omit<Need, "id">): Step[] {
  const retry = (opening: string): Step =>
    session ? step(opening, "task_retry", session) : step(opening, "workflow_run", id);
  const steps: Record<NeedKind, Step[]> = {
    question: [step("To answer,", "task_send", session)],
    dialog: [
      step("To answer it where it is,", "attach", session),
      step("To answer it with keys,", "task_keys", session),
      retry("Once its cause is gone,"),
    ],
    guidance: [step("To guide it,", "task_send", session)],
    refused: [step("For other words,", "task_send", session), retry("To deliver the same again,")],
    stuck: [step("To see its screen,", "task_status", session), retry("To start it again,")],
    fault: [retry("Then")],
    red_base: [step("For its output,", "workflow_gates", id), retry("Once the target or the gate is fixed,")],
    check: [
      step("To correct the check,", "phase_edit", id),
      retry("If the check is right and this host was at fault,"),
    ],
    merge: [step("To merge it,", "task_merge", session)],
    review: [step("To land it,", "workflow_land", id)],
    obstacle: [step("Then", "workflow_land", id)],
    rewritten: [step("To land all the same,", "workflow_land", id)],
    plan: [step("Edit the plan, then", "run_plan", plan_file)],
    pull_request: [],
    failed: [retry("To retry,")],
    unrepaired: [step("To say what should change,", "workflow_feedback", id)],
    no_plan: [],
    paused: [step("To continue,", "workflow_run", id)],
    budget: [step("To continue, with a larger budget as its option,", "workflow_run", id)],
    daily_budget: [step("To continue sooner, raise daily_budget_usd in the config, and then", "workflow_run", id)],
  };
  // A newer engine may report a kind that this program does not know.
  return steps[kind] ?? [];
}

/** The cause, and what the reader can do about it. */
export function wordNeed(need: Omit<Need, "id">, surface: Surface = commandLine()): string {
  return withAdvice(need.cause, stepsFor(need), surface);
}

/** A command's result, with the `reason` beside each `need` in it worded for this surface. */
export function reworded<Result>(result: Result, surface: Surface): Result {
  if (Array.isArray(result)) return result.map((item) => reworded(item, surface)) as Result;
  if (typeof result !== "object" || result === null) return result;
  const fields = Object.entries(result).map(([name, value]) => [name, reworded(value, surface)]);
  const { need, reason } = result as { need?: Need; reason?: string };
  const worded = need && reason !== undefined ? { reason: wordNeed(need, surface) } : {};
  return { ...Object.fromEntries(fields), ...worded };
}
