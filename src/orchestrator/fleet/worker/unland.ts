import { integrationBranch } from "../../../engine/model/branches.ts";
import { setBranch } from "../../../host/git/refs.ts";
import type { Clone } from "./clone.ts";

/**
 * Takes back a landing that happened in the clone and that the remote did not take. The workflow is `ready`
 * again, and the clone's target is the remote's as last fetched.
 */
export async function unland({ git, store, remote, id }: Clone, reason?: string): Promise<void> {
  const record = store.read();
  const { gated, target } = record;
  if (!gated) throw new Error(`Workflow ${id} has merged, but its record names no gated commit.`);
  // Without the commits that landing put on top, so that a lost race leaves no trace in the history.
  await setBranch(git, integrationBranch(id), gated.work ?? gated.commit);
  await git.run(["checkout", "--quiet", "--force", "-B", target, (await remote.tip(target)) ?? gated.onto]);
  store.apply({ type: "landing_undone", outcome: { status: "ready", need: "obstacle", reason } });
}
