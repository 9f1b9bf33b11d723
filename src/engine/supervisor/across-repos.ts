import type { Place } from "../contract/backlog.ts";
import { placeOf } from "../model/backlog.ts";
import type { Day } from "../model/budgets.ts";
import { isQueued, type WorkflowRecord } from "../model/workflow.ts";
import type { Runtime } from "../session/runtime.ts";
import { currentSetting } from "../store/config/load.ts";
import type { Repo } from "../store/repo.ts";
import { spentInLastDay } from "../store/spending.ts";
import { findRecord } from "../store/workflow-store.ts";

/** What a decision needs to know beyond the live workflows of one repo. */

/** As the person who started the workflow sees it, whoever started the supervisor. */
export function repoAsStarted({ store, env }: Runtime): Repo {
  return { ...store.repo, env: { ...env, COSAW_HOME: store.repo.home } };
}

/** The cap is read as it stands, so that raising it frees a whole backlog. What was frozen holds if it has gone. */
export function readDay(runtime: Runtime, records: readonly WorkflowRecord[]): Day {
  const frozen = records.map(({ config }) => config.daily_budget_usd).find((cap) => cap !== undefined);
  const cap = currentSetting(repoAsStarted(runtime), "daily_budget_usd") ?? frozen;
  return { cap, spent: cap === undefined ? 0 : spentInLastDay(runtime.store.repo.home) };
}

export function namedPlaces(runtime: Runtime, records: readonly WorkflowRecord[]): Place[] {
  const ids = new Set(records.filter(isQueued).flatMap(({ options }) => options.after ?? []));
  const elsewhere = [...ids].filter((id) => !records.some((record) => record.id === id));
  return elsewhere.flatMap((id) => findRecord(repoAsStarted(runtime), id) ?? []).map(placeOf);
}
