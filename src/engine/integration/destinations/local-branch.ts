import { branchTip, isAncestor } from "../../../host/git/refs.ts";
import type { Runtime } from "../../session/runtime.ts";
import type { Destination } from "./destination.ts";
import { moveTarget } from "./move-target.ts";
import { targetTip } from "./upstream.ts";

/** A branch of this repo, which may be checked out. */
export function localBranch({ git, store }: Runtime): Destination {
  const record = store.read();
  const tip = (): Promise<string> => targetTip(git, record);
  return {
    tip,
    async deliver({ onto, commit }) {
      const obstacle = await moveTarget(git, {
        target: record.target,
        from: onto,
        to: commit,
        journal: store.localPath("checkout.json"),
        // A post-merge hook would run the agents' work outside their sandbox.
        limits: { timeoutMs: record.config.timeouts.setup * 1000, hooks: !record.config.sandbox },
      });
      if (!obstacle) return { is: "landed" };
      if ((await tip()) !== onto) return { is: "target_moved" };
      return { is: "waiting", need: "obstacle", cause: `${obstacle.cause} ${obstacle.remedy}.` };
    },
    async holds(commit) {
      const current = await branchTip(git, record.target);
      return current !== undefined && isAncestor(git, commit, current);
    },
  };
}
