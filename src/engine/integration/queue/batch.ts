import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "../../../host/flock.ts";
import { treeOfCommit } from "../../../host/git/refs.ts";
import type { Run } from "../../model/evidence.ts";
import { LIMITS } from "../../model/limits.ts";
import { mergeQueueOf } from "../../model/phases.ts";
import type { TaskState } from "../../model/task.ts";
import type { Event } from "../../model/transition.ts";
import { type PhaseRecord, phaseOf, taskOf } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { clearStaleLock, openWorktree, type TaskWorktree } from "../../session/worktree/task-worktree.ts";
import { MergeAttempt, moveBranch } from "./attempt.ts";
import { type GateVerdict, runGate } from "./gate.ts";
import { prove, tryChecksOnBase } from "./proof.ts";

/**
 * Tasks that wait in the queue together share one gate run. A batch can only accept work. Whatever it cannot accept is
 * left to be tried by itself, so a task is sent back only for its own fault.
 */

const POLL_MS = 25;

interface Member {
  session: string;
  phase: PhaseRecord;
  worktree: TaskWorktree;
  /** As it was when its work was committed. */
  state: TaskState;
  work: string;
}

/** A member, merged on top of those before it. */
interface Link extends Member {
  attempt: MergeAttempt;
  from: string;
  to: string;
}

/** Tasks that began together often end together, and a moment's wait may save a whole run. */
async function gather({ store }: Runtime, signal?: AbortSignal): Promise<void> {
  const { quiet, longest } = LIMITS.gatherMs;
  const deadline = Date.now() + longest;
  for (;;) {
    const record = store.read();
    const latest = Date.parse(mergeQueueOf(record).at(-1)?.since ?? "");
    const mayJoin = record.phases.some(
      ({ task }) => task?.state.is === "live" && task.state.seen?.status !== "needs_input" && task.auto_merge,
    );
    if (!mayJoin || !(Date.now() < Math.min(deadline, latest + quiet))) return;
    await sleep(POLL_MS, undefined, { signal });
  }
}

class Batch {
  constructor(
    private readonly runtime: Runtime,
    /** The task at the head of the queue, whose lock the caller holds. */
    private readonly first: string,
    private readonly onto: string,
    private readonly signal?: AbortSignal,
  ) {}

  private attemptOf({ phase, session, worktree }: Omit<Member, "work" | "state">, onto: string): MergeAttempt {
    return new MergeAttempt(this.runtime, phase, session, worktree, onto, this.signal);
  }

  /** A repair needs a gate of its own, and one whose merge is on record may have been cut off by a crash. */
  candidates(): Omit<Member, "work">[] {
    const record = this.runtime.store.read();
    return mergeQueueOf(record).flatMap(({ session }) => {
      const { state, merge } = taskOf(record, session);
      const phase = phaseOf(record, session);
      const worktree = phase && !phase.repairs && !merge && openWorktree(this.runtime, session);
      return worktree ? { session, phase, worktree, state } : [];
    });
  }

  async commit(candidate: Omit<Member, "work">): Promise<Member | undefined> {
    const { runtime, onto, signal } = this;
    const { session, phase, worktree } = candidate;
    using lock = session === this.first ? undefined : tryLock(runtime.lockPathOf(session));
    if (session !== this.first && !(lock && this.isStillQueued(candidate))) return undefined;
    await clearStaleLock(worktree.git);
    const work = await this.attemptOf(candidate, onto).commit();
    if (!work) return undefined;
    await tryChecksOnBase(runtime, { phase, task: taskOf(runtime.store.read(), session), onto, signal });
    return { ...candidate, work };
  }

  private isStillQueued({ session, state }: Omit<Member, "work">): boolean {
    return Bun.deepEquals(taskOf(this.runtime.store.read(), session).state, state);
  }

  private async chain(members: readonly Member[]): Promise<Link[]> {
    const links: Link[] = [];
    for (const member of members) {
      const from = links.at(-1)?.to ?? this.onto;
      const attempt = this.attemptOf(member, from);
      const to = await attempt.mergeCleanly(member.work);
      if (to) links.push({ ...member, attempt, from, to });
    }
    return links;
  }

  /** Each still has its own checks and its own trial by the base's tests. Returns one that has to leave the batch. */
  private async accept(links: readonly Link[], tip: string, { flaky }: GateVerdict): Promise<Link | undefined> {
    const { runtime, onto, signal } = this;
    const gateRun: Run = { what: "gate", tree: await treeOfCommit(runtime.git, tip), passed: true };
    const notes: (() => Promise<Event>)[] = [];
    for (const link of links) {
      const { phase, session, attempt, from, to, work } = link;
      if (!this.isStillQueued(link)) return link;
      const task = taskOf(runtime.store.read(), session);
      const proof = await prove(runtime, { phase, task, onto: from, merged: to, gate: [], signal });
      if (proof.is !== "proven") return link;
      notes.push(() =>
        attempt.noteMerge(
          { from, to, work },
          { ...proof, flaky: flaky || proof.flaky, runs: [gateRun, ...proof.runs] },
        ),
      );
    }
    for (const link of links) if (!(this.isStillQueued(link) && (await link.attempt.mayMerge()))) return link;
    const merged = await Array.fromAsync(notes, (note) => note());
    if (await moveBranch(runtime, { from: onto, to: tip }, merged, signal))
      for (const { attempt } of links) await attempt.learn();
    return undefined;
  }

  /** Merges as many from the front as pass together. False once the first is left alone. */
  async merge(members: readonly Member[]): Promise<boolean> {
    const { runtime, signal } = this;
    const links = await this.chain(members);
    const [first, last] = [links[0], links.at(-1)];
    if (!last || first === last || first?.session !== this.first) return false;
    runtime.store.log({ type: "batch", detail: links.map(({ session }) => session).join(", ") });
    const verdict = await runGate(runtime, { commit: last.to, commands: last.attempt.gate, subject: "batch", signal });
    if (!verdict.passed) return this.merge(links.slice(0, links.length >> 1));
    const misfit = await this.accept(links, last.to, verdict);
    return misfit ? this.merge(links.filter((link) => link !== misfit)) : true;
  }
}

/** Returns false if the task at the head of the queue has yet to be tried, by itself. */
export async function mergeBatch(
  runtime: Runtime,
  first: string,
  onto: string,
  signal?: AbortSignal,
): Promise<boolean> {
  const { gate, task_gate } = runtime.store.read().config;
  if (gate.length + task_gate.length === 0) return false;
  await gather(runtime, signal);
  const batch = new Batch(runtime, first, onto, signal);
  const [head, ...others] = batch.candidates();
  if (head?.session !== first || others.length === 0) return false;
  const committed = await batch.commit(head);
  if (!committed) return true;
  // Another's trouble is not the first's. It shows again when that one comes to the head.
  const behind = await Array.fromAsync(others, (other) => batch.commit(other).catch(() => undefined));
  signal?.throwIfAborted();
  return batch.merge([committed, ...behind.filter((member) => member !== undefined)]);
}
