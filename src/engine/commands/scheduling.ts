import { Refusal } from "../../host/refusal.ts";
import { backlogOf, rankAt } from "../model/backlog.ts";
import { overBudget } from "../model/budgets.ts";
import { isQueued, statusOf, type WorkflowRecord } from "../model/workflow.ts";
import { Runtime } from "../session/runtime.ts";
import { requireOwner } from "../store/owner.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { readDay } from "../supervisor/across-repos.ts";
import { listForDigest } from "../supervisor/digest.ts";
import type { Caller, Handlers } from "./handler.ts";
import { handToSupervisor } from "./starting.ts";
import { locateWorkflow } from "./workflow/locate.ts";
import { activeRecords, notePlace } from "./workflow/queue.ts";
import { prepareToContinue } from "./workflow/reopen.ts";
import { checkAgents, standingChoices } from "./workflow/staffing.ts";

/** A pause, a budget and the backlog are a person's to lift. */
function requirePerson({ env }: Caller, id: string): void {
  if (env.COSAW_SESSION) throw new Refusal("conflict", `Only a person can have ${id} go on. End your turn.`);
}

function requireWithinBudgets(caller: Caller, store: WorkflowStore, record: WorkflowRecord): void {
  const over = overBudget(record, readDay(new Runtime(caller, store), []));
  if (!over) return;
  const remedy = over.kind === "budget" ? "Give it a larger budget." : "Raise daily_budget_usd in the config.";
  throw new Refusal("conflict", `${over.cause} Nothing was changed.`, [remedy]);
}

export function changeBudget(caller: Caller, store: WorkflowStore, budget: number): void {
  requirePerson(caller, store.id);
  const record = store.read();
  const changed = { ...record, options: { ...record.options, budget } };
  checkAgents(changed, [...standingChoices(record.config), ...record.phases], caller.env);
  const over = overBudget(changed, { spent: 0 });
  if (over) throw new Refusal("invalid", `${store.id} has cost more than that budget already. Nothing was changed.`);
  if (!record.backlog) requireWithinBudgets(caller, store, changed);
  store.apply({ type: "budget_changed", budget });
}

/** `workflow-run` for one that is paused or has not begun. */
export async function letGoOn(caller: Caller, store: WorkflowStore): Promise<void> {
  requirePerson(caller, store.id);
  const before = store.read();
  if (!before.backlog || (isQueued(before) && !before.pause)) requireWithinBudgets(caller, store, before);
  await prepareToContinue(caller, store, { refresh: true, launches: true });
  if (before.pause) store.apply({ type: "unpaused" });
  else if (isQueued(before)) store.apply({ type: "backlog_noted", change: { is_due: true } });
  else {
    // It was cancelled before it began, and gets its place back.
    listForDigest(store);
    store.apply({ type: "run_began" });
  }
  notePlace(store);
}

export const schedulingHandlers: Handlers<"workflow_pause" | "workflow_move"> = {
  async workflow_pause(input, caller) {
    const store = await locateWorkflow(caller, input);
    if (store.isActive()) requireOwner(store);
    const record = store.apply({ type: "paused", kind: "paused", cause: "It was paused." });
    if (record.pause) return handToSupervisor(caller, store);
    const status = record.state.is === "ending" ? "ending" : statusOf(record);
    throw new Refusal("conflict", `Workflow ${store.id} is ${status}, so there is nothing to pause.`);
  },

  async workflow_move(input, caller) {
    const store = await locateWorkflow(caller, input);
    const record = store.read();
    if (!isQueued(record)) {
      throw new Refusal(
        "conflict",
        `Workflow ${store.id} is ${statusOf(record)}, and not in the backlog. Nothing was changed.`,
      );
    }
    const others = backlogOf(activeRecords(store.repo), record.target).filter(({ id }) => id !== store.id);
    const rank = rankAt(others, input.position);
    if (rank !== undefined) store.apply({ type: "backlog_noted", change: { rank } });
    notePlace(store);
    return handToSupervisor(caller, store);
  },
};
