import { join } from "node:path";
import { acquireLock, type Lock } from "../../../host/flock.ts";
import { isAncestor, requireBranchTip, treeOfCommit } from "../../../host/git/refs.ts";
import { integrationBranch } from "../../model/branches.ts";
import { allSettled } from "../../model/phases.ts";
import { nextReviewStep } from "../../model/review.ts";
import { type Gated, isConcluded, isUndo, type WorkflowRecord, wayOf } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { now } from "../../store/clock.ts";
import { readFenceNote } from "../../store/fenced.ts";
import type { Destination } from "../destinations/destination.ts";
import { FLAKY_NOTE } from "../queue/gate.ts";
import { noteGateRun } from "../queue/gate-runs.ts";
import { RunUnderWay } from "../queue/under-way.ts";
import { workAt } from "../review/reviewing.ts";
import { LandingAttempt } from "./attempt.ts";

/**
 * Workflows that wait to land on one target share the last gate, and the target moves once, to the tree that passed it.
 * No workflow's branch takes in another's work, so if anything is amiss, each can still land alone.
 */

interface Waiter {
  runtime: Runtime;
  /** Settles once the shared landing that it is part of is over. Nobody has more than one. */
  sharing?: Promise<void>;
}

const waiters = new Set<Waiter>();

/** A cancellation waits for a shared landing, since only then is it known whether the target has moved. */
export async function awaitTurnToLand(runtime: Runtime, signal?: AbortSignal): Promise<Lock> {
  const waiter: Waiter = { runtime };
  waiters.add(waiter);
  try {
    return await acquireLock(join(runtime.store.repo.live, "landing.lock"), signal);
  } finally {
    waiters.delete(waiter);
    await waiter.sharing;
  }
}

function isDue(record: WorkflowRecord): boolean {
  return !isConcluded(record) && allSettled(record) && wayOf(record) === "merge" && !isUndo(record);
}

/** One run stands for two workflows only where these are the same. */
function termsOf({ store }: Runtime): unknown {
  const { target, config } = store.read();
  return [store.repo.live, target, config.gate, config.setup, config.landing_gate, config.sandbox];
}

interface Share {
  runtime: Runtime;
  attempt: LandingAttempt;
  tip: string;
  onto: string;
  /** Its work, merged with those before it. */
  work: string;
  commit: string;
}

/** Leaves out each one that needs more than a gate. */
async function stack(
  runtimes: Runtime[],
  destination: Destination,
  target: string,
  signal?: AbortSignal,
): Promise<Share[]> {
  const shares: Share[] = [];
  for (const runtime of runtimes) {
    const { git, store } = runtime;
    const record = store.read();
    const tip = await requireBranchTip(git, integrationBranch(record.id));
    const isApproved = nextReviewStep(record, await treeOfCommit(git, tip)).is === "approved";
    if (!isDue(record) || !isApproved || workAt(record, tip) !== tip) continue;
    if (!(await isAncestor(git, record.base, target)) || (await isAncestor(git, tip, target))) continue;
    const onto = shares.at(-1)?.commit ?? target;
    const attempt = new LandingAttempt(runtime, destination, onto, signal);
    const stacked = await attempt.stack(tip);
    if (stacked) shares.push({ runtime, attempt, tip, onto, ...stacked });
  }
  return shares;
}

async function prove(leader: Share, shares: Share[], top: string): Promise<Map<Share, Gated> | undefined> {
  const subject = `landing, for ${shares.map(({ runtime }) => runtime.store.id).join(" and ")}`;
  using shown = new DisposableStack();
  for (const { runtime, attempt } of shares.filter((share) => share !== leader))
    shown.use(new RunUnderWay(runtime.store, runtime.lane, { subject, iteration: attempt.finalRecord.iteration }));
  const { seconds = 0, ...verdict } = await leader.attempt.lastGate.run(top, subject);
  shown.dispose();
  if (!verdict.passed || verdict.rewrite) return undefined;
  const shared = { from: leader.onto, to: top };
  const proven = new Map<Share, Gated>();
  for (const share of shares) {
    const { runtime, attempt, tip, onto, work, commit } = share;
    const proof = await attempt.proveWhole(top, work, leader.runtime);
    if (!("runs" in proof)) return undefined;
    const notes = verdict.flaky || proof.flaky ? [FLAKY_NOTE] : [];
    proven.set(share, { commit, onto, way: "merge", work: tip, notes, runs: proof.runs, shared });
    if (share === leader) continue;
    const result = verdict.flaky ? "flaky" : "passed";
    noteGateRun(runtime.store, {
      at: now(),
      subject,
      result,
      seconds,
      output: "",
      iteration: attempt.finalRecord.iteration,
    });
    runtime.store.log({ type: "gate", session: subject, status: result, detail: top });
  }
  return proven;
}

/** A cancellation, or a phase that was added during the gate, wins. */
async function isUnchanged({ runtime: { git, store }, tip }: Share): Promise<boolean> {
  return (await requireBranchTip(git, integrationBranch(store.id))) === tip && isDue(store.read());
}

/** False if it has to land alone: nobody else waits, or the shared attempt came to nothing. */
export async function landTogether(
  runtime: Runtime,
  destination: Destination,
  onto: string,
  signal?: AbortSignal,
): Promise<boolean> {
  const { store } = runtime;
  const record = store.read();
  if (record.config.gate.length === 0 || !isDue(record) || readFenceNote(store.repo)) return false;
  const others = [...waiters].filter(
    (waiter) =>
      !waiter.sharing && waiter.runtime.store.exists() && Bun.deepEquals(termsOf(waiter.runtime), termsOf(runtime)),
  );
  if (others.length === 0) return false;
  const { promise: sharing, resolve } = Promise.withResolvers<void>();
  using _sharing = { [Symbol.dispose]: resolve };
  for (const waiter of others) waiter.sharing = sharing;

  const shares = await stack([runtime, ...others.map((waiter) => waiter.runtime)], destination, onto, signal);
  const [leader, top] = [shares[0], shares.at(-1)?.commit];
  if (leader?.runtime !== runtime || shares.length < 2 || !top) return false;
  const proven = await prove(leader, shares, top);
  if (!proven || (await destination.tip()) !== onto) return false;
  if ((await Promise.all(shares.map(isUnchanged))).includes(false)) return false;
  signal?.throwIfAborted();
  for (const [share, gated] of proven) {
    if (!isDue(share.runtime.store.apply({ type: "gated", gated }))) return false;
    await share.attempt.keepRecord(gated);
  }
  const arrival = await destination.deliver({ commit: top, onto }, leader.attempt.finalRecord);
  if (arrival.is !== "landed") return false;
  for (const [share, gated] of proven)
    share.runtime.store.apply({ type: "ending_began", outcome: share.attempt.merged(gated) });
  return true;
}
