import type { Pane } from "../../host/tmux.ts";
import { amend } from "../model/amend.ts";
import { newTask, type PhaseRecord, phaseKey, type TaskRecord } from "../store/record.ts";
import { claimSessionName } from "../store/sessions.ts";
import type { Runtime } from "./runtime.ts";

export function claimName(
  { store }: Runtime,
  panes: readonly Pane[],
  phase?: Pick<PhaseRecord, "phase" | "slug">,
): string {
  const inUse = new Set(panes.map(({ session }) => session));
  const wanted = phase ? `phase-${phaseKey(phase)}` : `main-${store.id}`;
  return claimSessionName(store.repo, { wanted, role: phase ? "task" : "main", workflowId: store.id, inUse });
}

export function taskFor(phase: PhaseRecord, session: string, autoMerge: boolean): TaskRecord {
  return { ...newTask(session, autoMerge), conflicts: phase.conflicts };
}

/** Readies a task that ended, or that lost its host, for a new agent. Its branch still holds its work. It stays closed until there is room. */
export function reopenTask(task: TaskRecord): void {
  const { status, attempts, healing } = newTask(task.session, task.auto_merge);
  const setback = task.stage === "failed" ? task.reason : task.setback;
  amend(task, { stage: "starting", status, attempts, healing, setback });
  amend(task, { reason: undefined, halt: undefined, ended_at: undefined });
}
