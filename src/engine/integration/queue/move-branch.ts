import { fastForward, requireBranchTip } from "../../../host/git/refs.ts";
import { integrationBranch } from "../../model/branches.ts";
import type { Event } from "../../model/transition.ts";
import type { Runtime } from "../../session/runtime.ts";
import { NeedsPerson } from "./commit.ts";

/** Moves the integration branch, and then says which tasks have merged. False if it is no longer where it was. */
export async function moveBranch(
  { git, store }: Runtime,
  { from, to }: { from: string; to: string },
  merged: Event[],
  signal?: AbortSignal,
): Promise<boolean> {
  signal?.throwIfAborted();
  const objection = await fastForward(git, integrationBranch(store.id), to);
  // A retry brought the target in during the gate. The tasks are still in the queue, and are merged afresh.
  if (objection && (await requireBranchTip(git, integrationBranch(store.id))) !== from) return false;
  if (objection) throw new NeedsPerson(`The workflow's branch could not move: ${objection} Clear that`);
  store.apply(merged);
  return true;
}
