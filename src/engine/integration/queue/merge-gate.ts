import type { Commands, Config } from "../../model/config.ts";
import { phasesReleasedBy } from "../../model/phases.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { prepareWorktrees } from "../../session/worktree/ahead.ts";
import type { Merge } from "./account.ts";
import { gateAsLanding } from "./as-landing.ts";
import { type GateRequest, type GateVerdict, runGate } from "./gate.ts";
import { memoryOf } from "./memory.ts";

/** Merges, each on top of the one before it. */
export type Chain = readonly [Merge, ...Merge[]];

type Request = Pick<GateRequest, "subject" | "trustsRed" | "signal">;

export function tipOf(chain: Chain): string {
  return (chain.at(-1) ?? chain[0]).to;
}

/** A repair is there because the full gate failed, so only the full gate can accept it. */
export function gateOf({ gate, task_gate }: Config, { repairs }: PhaseRecord): Commands {
  return task_gate.length > 0 && !repairs ? task_gate : gate;
}

export async function gateChain(runtime: Runtime, chain: Chain, given: Request): Promise<GateVerdict> {
  const { config } = runtime.store.read();
  const [{ phase }] = chain;
  const request = { ...given, commit: tipOf(chain) };
  const asLanding = await gateAsLanding(runtime, chain, request);
  // The record alone may have made it red, which is landing's to find out.
  if (asLanding?.passed) return asLanding;
  // Stale build output may be what hid the fault that a repair is there to mend.
  const clean = phase.repairs !== undefined && config.landing_gate !== "warm";
  return runGate(runtime, { ...request, commands: gateOf(config, phase), clean });
}

function unlessAborted(done: Promise<void>, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
    void done.then(resolve);
  });
}

/** For the head of the queue. Meanwhile, the phases that wait for this work get their worktrees. */
export async function gateHead(runtime: Runtime, chain: Chain, request: Request): Promise<GateVerdict> {
  const commit = tipOf(chain);
  const sessions = chain.map(({ session }) => session);
  const stopPreparing = await prepareWorktrees(runtime, phasesReleasedBy(runtime.store.read(), sessions), commit);
  const begun = memoryOf(runtime).speculations.get(commit);
  if (begun) await unlessAborted(begun.done, request.signal);
  const verdict = await gateChain(runtime, chain, request);
  if (!verdict.passed) stopPreparing();
  return { ...verdict, flaky: verdict.flaky || (begun?.flaky ?? false) };
}
