import { LIMITS } from "./limits.ts";
import type { ScheduleEvent } from "./schedule-transitions.ts";
import { costOf, type WorkflowRecord } from "./workflow.ts";

/** Pure: when a workflow is warned of a budget, paused by one, and let go on. */

/** What all of this user's workflows have cost in 24 hours, and the most that they may. */
export interface Day {
  spent: number;
  cap?: number;
}

const dollars = (amount: number): string => `$${amount.toFixed(2)}`;

/** The pause that a budget calls for, if one is used up. */
export function overBudget(
  record: WorkflowRecord,
  { spent, cap }: Day,
): (ScheduleEvent & { type: "paused" }) | undefined {
  const [cost, budget = Infinity] = [costOf(record), record.options.budget];
  if (cost >= budget) {
    const cause = `It is paused: its estimated cost, ${dollars(cost)}, has reached its budget of ${dollars(budget)}.`;
    return { type: "paused", kind: "budget", cause };
  }
  if (cap === undefined || spent < cap) return undefined;
  const cause = `It waits: your workflows have reached the daily budget of ${dollars(cap)}. It goes on by itself as that cost ages.`;
  return { type: "paused", kind: "daily_budget", cause };
}

function warningFor(record: WorkflowRecord, { spent, cap = Infinity }: Day): WorkflowRecord["warning"] {
  const budget = record.options.budget ?? record.config.budget_usd ?? Infinity;
  const share = `${LIMITS.budgetWarning * 100}%`;
  if (costOf(record) >= budget * LIMITS.budgetWarning)
    return { of: "budget", text: `It has used ${share} of its budget of ${dollars(budget)}.` };
  if (spent < cap * LIMITS.budgetWarning) return undefined;
  return { of: "daily_budget", text: `Your workflows have used ${share} of the daily budget of ${dollars(cap)}.` };
}

export function budgetEvent(record: WorkflowRecord, day: Day): ScheduleEvent | undefined {
  const { pause } = record;
  if (pause) {
    // Not just below the cap, where it would stop again at once.
    const hasEased = day.spent < (day.cap ?? Infinity) * LIMITS.budgetWarning;
    return pause.kind === "daily_budget" && hasEased ? { type: "unpaused" } : undefined;
  }
  const warning = warningFor(record, day);
  return (
    overBudget(record, day) ?? (warning?.text === record.warning?.text ? undefined : { type: "budget_neared", warning })
  );
}
