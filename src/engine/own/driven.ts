import { existsSync } from "node:fs";
import { writeAtomically } from "../../host/files.ts";
import type { Repo } from "../store/repo.ts";
import { activeStores, type WorkflowStore } from "../store/workflow-store.ts";

/** Notes that a Claude session drives this workflow through the tools, and so should hear from its agents. */
export function markDriven(store: WorkflowStore): void {
  if (!store.isSnapshot) writeAtomically(store.localPath("driven"), "");
}

/** The workflows whose main session is a person's own Claude. */
export function drivenStores(repo: Repo): WorkflowStore[] {
  return activeStores(repo).filter((store) => existsSync(store.localPath("driven")) && !store.readIfAble()?.main);
}
