import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../host/refusal.ts";
import { mergeQueueOf } from "../../model/phases.ts";
import type { Runtime } from "../../session/runtime.ts";
import { Line, type Link, type Member } from "./line.ts";
import { memoryOf, type Speculation, stopSpeculations } from "./memory.ts";
import { type Chain, gateChain, tipOf } from "./merge-gate.ts";
import { endQueueProcesses, lanesOf } from "./scratch.ts";

/**
 * While the head of the queue is gated, the tasks behind it are gated in other lanes, each on the assumption that those
 * ahead of it pass. That only fills the cache of passes: nothing merges until the head's own steps reach it.
 */

const POLL_MS = 100;

function busyLanes(runtime: Runtime): number[] {
  return [...memoryOf(runtime).speculations.values()].flatMap(({ lane, outcome }) => (outcome ? [] : lane));
}

function begin(lane: Runtime, chain: Chain): void {
  const controller = new AbortController();
  const sessions = chain.map(({ session }) => session);
  const subject = `${sessions.at(-1)}, ahead of its turn`;
  const speculation: Speculation = {
    sessions,
    lane: lane.lane,
    controller,
    done: gateChain(lane, chain, { subject, trustsRed: true, signal: controller.signal }).then(
      ({ passed, flaky }) => void Object.assign(speculation, { outcome: passed ? "passed" : "failed", flaky }),
      () => void Object.assign(speculation, { outcome: "unknown" }),
    ),
  };
  memoryOf(lane).speculations.set(tipOf(chain), speculation);
}

class Speculator {
  private readonly line: Line;
  private readonly members: Member[];
  /** Those whose work could not be committed. */
  private readonly passedOver = new Set<string>();
  private lastSeen?: string;

  constructor(
    private readonly runtime: Runtime,
    { onto, signal }: Line,
    members: readonly Member[],
    /** The commit that the head gates first, in its own lane. */
    private readonly headsOwn: string | undefined,
    private readonly maxGates: number,
  ) {
    // Its commits have a mark that no gate's end sweeps up.
    this.line = new Line(runtime.inLane(maxGates), onto, signal);
    this.members = [...members];
  }

  private async admitNewcomers(): Promise<void> {
    for (const waiting of this.line.ableToShare()) {
      const { session } = waiting;
      if (this.passedOver.has(session) || this.members.some((member) => member.session === session)) continue;
      const member = await this.line.admit(waiting);
      if (member) this.members.push(member);
      else this.passedOver.add(session);
    }
  }

  /** All of them first, since that one pass would settle the rest. Then from the front. */
  private beginOn([first, ...behind]: Link[]): void {
    if (!first) return;
    const lengths = new Set([behind.length, ...behind.keys()]);
    for (const chain of [...lengths].map((length): Chain => [first, ...behind.slice(0, length)])) {
      if (tipOf(chain) === this.headsOwn || memoryOf(this.runtime).speculations.has(tipOf(chain))) continue;
      const busy = busyLanes(this.runtime);
      const free = Array.from({ length: this.maxGates - 1 }, (_, index) => index + 1).find((n) => !busy.includes(n));
      if (free) begin(this.runtime.inLane(free), chain);
    }
  }

  async look(): Promise<void> {
    const { runtime, line, headsOwn } = this;
    const { speculations } = memoryOf(runtime);
    const queue = mergeQueueOf(runtime.store.read());
    const seen = JSON.stringify([queue, [...speculations.values()].map(({ outcome }) => outcome)]);
    if (seen === this.lastSeen || !queue.some(({ session }) => session === this.members[0]?.session)) return;
    this.lastSeen = seen;
    await this.admitNewcomers();
    const queued = this.members.filter((member) => line.isStillQueued(member));
    const links = await line.chain(queued, (commit) => speculations.get(commit)?.outcome === "failed");
    const wanted = [headsOwn, ...links.map(({ to }) => to)];
    await stopSpeculations(runtime, ({ outcome }, commit) => !outcome && !wanted.includes(commit));
    this.beginOn(links);
  }
}

export interface Speculating extends AsyncDisposable {
  /** Those that the head should take with it: no more than a gate that is ahead of its turn holds. */
  batch: readonly Member[];
}

/** Goes on until it is disposed of. Gates that still have a use then run on, for the next head to find. */
export async function speculate(line: Line, members: readonly Member[]): Promise<Speculating | undefined> {
  const { runtime } = line;
  const { max_gates = 1 } = runtime.store.read().config;
  if (max_gates < 2) return undefined;
  // A supervisor that was killed has left its gates running.
  const idle = [...lanesOf(runtime), runtime.inLane(max_gates)].filter(
    ({ lane }) => !busyLanes(runtime).includes(lane),
  );
  await Promise.all(idle.map(endQueueProcesses));
  const links = await line.chain(members);
  const begun = links.findIndex(({ to }) => memoryOf(runtime).speculations.has(to));
  const batch = begun < 0 ? links : links.slice(0, begun + 1);
  const speculator = new Speculator(runtime, line, members, batch.at(-1)?.to, max_gates);

  const stop = new AbortController();
  const looking = (async () => {
    while (!stop.signal.aborted) {
      await speculator.look();
      await sleep(POLL_MS, undefined, { signal: stop.signal }).catch(() => {});
    }
  })().catch((error) => runtime.store.log({ type: "error", status: "speculate", detail: messageOf(error) }));
  return {
    batch,
    async [Symbol.asyncDispose]() {
      stop.abort();
      await looking;
      const record = runtime.store.read();
      const queued = mergeQueueOf(record).map(({ session }) => session);
      const merged = record.phases.flatMap(({ task }) => (task?.state.is === "merged" ? task.session : []));
      const isOfUse = ({ sessions }: Speculation): boolean =>
        queued.includes(sessions.at(-1) ?? "") && sessions.every((each) => [...queued, ...merged].includes(each));
      await stopSpeculations(runtime, (speculation) => !isOfUse(speculation));
    },
  };
}
