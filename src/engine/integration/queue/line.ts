import { tryLock } from "../../../host/flock.ts";
import { mergeQueueOf } from "../../model/phases.ts";
import type { TaskState } from "../../model/task.ts";
import { phaseOf, taskOf } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { clearStaleLock, openWorktree } from "../../session/worktree/task-worktree.ts";
import type { Merge } from "./account.ts";
import { MergeAttempt } from "./attempt.ts";

export interface Waiting extends Pick<Merge, "session" | "phase" | "worktree"> {
  /** As it was when it was found waiting. */
  state: TaskState;
}

/** Its work has been committed. */
export interface Member extends Waiting {
  work: string;
}

/** A member, merged on top of those before it. */
export interface Link extends Member, Merge {
  attempt: MergeAttempt;
}

/** The tasks in a workflow's queue, as commits on the integration branch's tip. */
export class Line {
  constructor(
    readonly runtime: Runtime,
    readonly onto: string,
    readonly signal?: AbortSignal,
  ) {}

  attemptOf({ phase, session, worktree }: Waiting, onto: string = this.onto): MergeAttempt {
    return new MergeAttempt(this.runtime, phase, session, worktree, onto, this.signal);
  }

  /** A repair needs a gate of its own, and one whose merge is on record may have been cut off by a crash. */
  ableToShare(): Waiting[] {
    const record = this.runtime.store.read();
    return mergeQueueOf(record).flatMap(({ session }) => {
      const { state, merge } = taskOf(record, session);
      const phase = phaseOf(record, session);
      const worktree = phase && !phase.repairs && !merge && openWorktree(this.runtime, session);
      return worktree ? { session, phase, worktree, state } : [];
    });
  }

  isStillQueued({ session, state }: Waiting): boolean {
    return Bun.deepEquals(taskOf(this.runtime.store.read(), session).state, state);
  }

  /** For a task behind the head. Its trouble is not the head's, and shows again when its own turn comes. */
  async admit(waiting: Waiting): Promise<Member | undefined> {
    using lock = tryLock(this.runtime.lockPathOf(waiting.session));
    if (!lock || !this.isStillQueued(waiting)) return undefined;
    await clearStaleLock(waiting.worktree.git);
    const work = await this.attemptOf(waiting)
      .commit()
      .catch(() => undefined);
    return work ? { ...waiting, work } : undefined;
  }

  /** Leaves out those that conflict or add nothing, and those that `isUnfit` names. */
  async chain(members: readonly Member[], isUnfit?: (commit: string) => boolean): Promise<Link[]> {
    const links: Link[] = [];
    for (const member of members) {
      const from = links.at(-1)?.to ?? this.onto;
      const attempt = this.attemptOf(member, from);
      const to = await attempt.mergeCleanly(member.work);
      if (to && !isUnfit?.(to)) links.push({ ...member, attempt, from, to });
    }
    return links;
  }
}
