import type { Pane } from "../../host/tmux.ts";
import { phaseKey } from "../model/branches.ts";
import type { PhaseRecord } from "../model/workflow.ts";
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

export function claimReviewerName({ store }: Runtime, panes: readonly Pane[], count: number): string {
  const inUse = new Set(panes.map(({ session }) => session));
  return claimSessionName(store.repo, {
    wanted: `review-${count}-${store.id}`,
    role: "reviewer",
    workflowId: store.id,
    inUse,
  });
}
