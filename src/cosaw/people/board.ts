import { isDealtWith, STATUSES_BY_URGENCY, waitingIn } from "../../engine/contract/attention.ts";
import type { Task, Workflow, WorkflowReport } from "../../engine/contract/shapes.ts";
import { hasEnded } from "../../engine/contract/statuses.ts";
import { type Caller, HANDLERS } from "../../engine/index.ts";
import { cosawHome } from "../../host/folders.ts";
import { UNATTENDED } from "../../operation/operation.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

/** A workflow, or one of its sessions. */
export interface Item {
  workflow: Workflow;
  task?: Task;
  /** Another repo has a workflow of the same id. */
  isNamesake?: boolean;
}

/** Every repo's workflows, in the order in which a person wants to hear of them. */
export interface Board {
  needs: Item[];
  underway: WorkflowReport[];
  /** Those that ended in the last day, and need nothing. */
  ended: Workflow[];
}

export function endedInLastDay({ status, ended_at, updated_at }: Workflow, now = Date.now()): boolean {
  return hasEnded(status) && now - Date.parse(ended_at ?? updated_at) < DAY_MS;
}

export function boardOf(reports: readonly WorkflowReport[], home: string): Board {
  const byId = Map.groupBy(reports, ({ workflow }) => workflow.id);
  const needs = STATUSES_BY_URGENCY.flatMap((status) => reports.filter(({ workflow }) => workflow.status === status))
    .filter(({ workflow }) => !isDealtWith(home, workflow))
    .flatMap(({ workflow, tasks }) =>
      waitingIn(workflow, tasks).map((task) => ({ workflow, task, isNamesake: byId.get(workflow.id)?.length !== 1 })),
    );
  const isListed = (workflow: Workflow): boolean => needs.some((need) => need.workflow === workflow);
  return {
    needs,
    underway: reports.filter(({ workflow }) => !hasEnded(workflow.status)),
    ended: reports.map(({ workflow }) => workflow).filter((each) => endedInLastDay(each) && !isListed(each)),
  };
}

export async function readBoard(caller: Caller, repo?: string): Promise<Board> {
  return boardOf(await HANDLERS.workflow_changes({ repo }, caller, UNATTENDED), cosawHome(caller.env));
}
