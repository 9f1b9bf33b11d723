import { acquireLock } from "../../../host/flock.ts";
import { GitError } from "../../../host/git/git.ts";
import { branchTip, isAncestor, setBranch } from "../../../host/git/refs.ts";
import { checkpointBranch, integrationBranch } from "../../model/branches.ts";
import { type Gated, statusOf, type WorkflowRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { askToPush, noteTrouble } from "../../store/fenced.ts";
import { writeCheckpoint } from "../portable/checkpoint.ts";
import { NeedsPerson } from "../queue/commit.ts";
import type { Destination } from "./destination.ts";
import { type BranchUpdate, Fence, FencedOut, PushFailed, type PushOutcome } from "./fence.ts";
import type { BranchPush } from "./pull-request.ts";

const POLL_MS = 25;
const RETRY_MS = 1000;

/** The worker and the supervisor both push checkpoints, and each must descend from the one before. */
export async function withNextCheckpoint<T>(
  runtime: Runtime,
  recordToSave: () => WorkflowRecord,
  push: (checkpoint: string, record: WorkflowRecord) => Promise<T>,
): Promise<T> {
  const { git, store } = runtime;
  using _lock = await acquireLock(store.localPath("push.lock"));
  const record = recordToSave();
  // A workflow's local branches are deleted once it has landed.
  const last = (await branchTip(git, checkpointBranch(store.id))) ?? (await new Fence(git, store.id).checkpoint());
  if (last) await setBranch(git, checkpointBranch(store.id), last);
  if (statusOf(record) === "merged" && record.gated && !(await branchTip(git, integrationBranch(store.id)))) {
    await setBranch(git, integrationBranch(store.id), record.gated.commit);
  }
  return push(await writeCheckpoint(runtime, record), record);
}

/** The remote may be away for a while, and the worker shows why nothing moves. */
async function untilReachable<T>({ store }: Runtime, act: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  using _over = { [Symbol.dispose]: () => noteTrouble(store.repo, undefined) };
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await act();
    } catch (error) {
      if (error instanceof FencedOut) throw new NeedsPerson(`${error.message} Follow the workflow there`);
      if (!(error instanceof PushFailed || error instanceof GitError)) throw error;
      noteTrouble(store.repo, error.message);
      await Bun.sleep(RETRY_MS);
    }
  }
}

/**
 * The fence keeps an earlier holder from landing. Only the worker knows of a cancellation, though, so each push also
 * waits until it has confirmed its lease.
 */
function pushWithCheckpoint(
  runtime: Runtime,
  update: BranchUpdate,
  record: WorkflowRecord,
  signal?: AbortSignal,
): Promise<PushOutcome> {
  const { git, store } = runtime;
  async function push(): Promise<PushOutcome> {
    const isAllowed = askToPush(store.repo);
    while (!isAllowed()) {
      signal?.throwIfAborted();
      await Bun.sleep(POLL_MS);
    }
    return withNextCheckpoint(
      runtime,
      () => record,
      (checkpoint) => new Fence(git, store.id).push(checkpoint, update),
    );
  }
  return untilReachable(runtime, push, signal);
}

export const pushThroughFence: BranchPush = async (runtime, { commit }, _, signal) => {
  const { store } = runtime;
  const branch = integrationBranch(store.id);
  // The checkpoint does not say `ready` yet, so a successor would still open the pull request.
  const outcome = await pushWithCheckpoint(runtime, { branch, commit }, store.read(), signal);
  if (outcome.result === "pushed") return;
  const why = outcome.result === "refused" ? outcome.objection : "it has commits that this work lacks.";
  throw new NeedsPerson(`Pushing ${branch} to origin failed: ${why} Put that right`);
};

/** The remote of a fleet worker's clone. The target and the checkpoint that says `merged` move together. */
export function fencedRemote(runtime: Runtime, signal?: AbortSignal): Destination {
  const { git, store } = runtime;
  const { id, target } = store.read();
  const fence = new Fence(git, id);

  /** The clone's own branch follows, since the config is read from it. */
  async function fetchTip(): Promise<string> {
    await fence.fetch(target);
    const tip = await fence.tip(target);
    if (!tip) throw new NeedsPerson(`The remote has no branch ${target} to land on. Push it again`);
    if (tip !== (await branchTip(git, target))) await git.run(["checkout", "--quiet", "--force", "-B", target, tip]);
    return tip;
  }

  /** So that a landing which lost a race leaves no commit in the history. */
  async function dropLandingCommits({ work }: Gated): Promise<void> {
    if (work) await setBranch(git, integrationBranch(id), work);
  }

  return {
    tip: () => untilReachable(runtime, fetchTip, signal),
    async deliver(gated, finalRecord) {
      const update = { branch: target, commit: gated.commit };
      const outcome = await pushWithCheckpoint(runtime, update, { ...finalRecord, gated }, signal);
      if (outcome.result === "pushed") return { is: "landed" };
      await dropLandingCommits(gated);
      if (outcome.result !== "refused") return { is: "target_moved" };
      const refusal = `The remote would not move ${target} (${outcome.objection}).`;
      const cause = `${refusal} The work is on ${integrationBranch(id)}. Merge that, or put this right.`;
      return { is: "waiting", need: "obstacle", cause };
    },
    async holds(commit) {
      // A cancellation must not wait for a remote that is away. What was last seen of it then has to do.
      await fence.fetch(target).catch(() => {});
      const tip = await fence.tip(target);
      return tip !== undefined && isAncestor(git, commit, tip);
    },
  };
}
