import type { Runtime } from "../../session/runtime.ts";
import { readFenceNote } from "../../store/fenced.ts";
import type { Destination } from "./destination.ts";
import { fencedRemote, pushThroughFence } from "./fenced-remote.ts";
import { localBranch } from "./local-branch.ts";
import { pullRequest, pushBranch } from "./pull-request.ts";

export function destinationOf(runtime: Runtime, signal?: AbortSignal): Destination {
  const isFenced = readFenceNote(runtime.store.repo) !== undefined;
  if (runtime.store.read().config.land === "pr") {
    return pullRequest(runtime, isFenced ? pushThroughFence : pushBranch, signal);
  }
  return isFenced ? fencedRemote(runtime, signal) : localBranch(runtime);
}
