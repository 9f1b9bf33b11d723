import { integrationBranch, tasksOf, type WorkflowRecord } from "../../../engine/store/record.ts";
import type { Git } from "../../../host/git/git.ts";
import { setBranch } from "../../../host/git/refs.ts";
import type { Clone } from "./clone.ts";

async function parentsOf(git: Git, commit: string): Promise<string[]> {
  return (await git.run(["rev-parse", `${commit}^@`])).split("\n");
}

/** The work without the commits that landing put on top, so that a lost race leaves no trace in the history. */
async function workUnder(git: Git, record: WorkflowRecord, landed: string, onto: string): Promise<string> {
  const [merge = landed] = record.config.record === "commit" ? await parentsOf(git, landed) : [];
  const isTasks = tasksOf(record).some((task) => task.merge?.to === merge);
  const [target, work] = await parentsOf(git, merge);
  return !isTasks && target === onto && work ? work : merge;
}

/**
 * Takes back a landing that happened in the clone and that the remote did not take. The workflow is `ready`
 * again, and the clone's target is the remote's as last fetched.
 */
export async function unland({ git, store, remote, id }: Clone, reason?: string): Promise<void> {
  const record = store.read();
  const { gated, target } = record;
  if (!gated) throw new Error(`Workflow ${id} has merged, but its record names no gated commit.`);
  await setBranch(git, integrationBranch(id), await workUnder(git, record, gated.commit, gated.onto));
  await git.run(["checkout", "--quiet", "--force", "-B", target, (await remote.tip(target)) ?? gated.onto]);
  store.update((stored) => Object.assign(stored, { status: "ready", reason, gated: undefined }));
}
