import { existsSync } from "node:fs";
import { acquireLock, type Lock, tryLock } from "../../host/flock.ts";
import { removeHalfMadeWorktrees } from "../../host/git/half-made.ts";
import { appendLine } from "../../host/json-lines.ts";
import { messageOf } from "../../host/refusal.ts";
import { Alarm } from "../../host/watch.ts";
import { forgetQueue } from "../integration/queue/memory.ts";
import { endQueueProcesses, lanesOf } from "../integration/queue/scratch.ts";
import { assessed, eventsSeenIn, type Situation, situationOf } from "../model/assess.ts";
import { TICK_MS } from "../model/clock.ts";
import { decide } from "../model/decide.ts";
import type { WorkflowRecord } from "../model/workflow.ts";
import { tasksOf } from "../model/workflow.ts";
import { prepareWorkflow } from "../session/knowledge.ts";
import { observe } from "../session/observe.ts";
import { stopProcess } from "../session/process.ts";
import { type Engine, Runtime } from "../session/runtime.ts";
import { stopPreparing } from "../session/worktree/ahead.ts";
import { now, tickClock } from "../store/clock.ts";
import { localOwner, ownerKey } from "../store/owner.ts";
import { type Repo, WAKE_FILE } from "../store/repo.ts";
import { readRoom } from "../store/room.ts";
import { readThresholds } from "../store/thresholds.ts";
import { activeStores } from "../store/workflow-store.ts";
import { namedPlaces, readDay } from "./across-repos.ts";
import { Announcer } from "./announcer.ts";
import { InFlight } from "./in-flight.ts";
import { OutboxWatch } from "./outbox-watch.ts";
import { markRelease, supervisorFiles } from "./presence.ts";
import { rescueStranded } from "./stranded.ts";

/** Commands test the lock by taking it for an instant, so one refusal does not mean that there is a supervisor. */
const ELECTION_MS = 300;
/** While an agent boots, a dialog or a death gives no event. */
const BOOTING_TICK_MS = 400;

interface Supervised {
  runtime: Runtime;
  record: WorkflowRecord;
}

/** Its record has been deleted, perhaps with the whole repo, so no work can merge. Its agents stop costing money; their worktrees stay. */
async function abandon({ runtime, record }: Supervised): Promise<void> {
  await Promise.all([
    forgetQueue(runtime),
    stopPreparing(runtime),
    ...lanesOf(runtime).map(endQueueProcesses),
    ...tasksOf(record).map(({ session }) => stopProcess(runtime, session)),
  ]);
}

/** The thin loop around `decide`. It holds nothing that matters in memory, so `kill -9` is a fine way to stop it. */
class Supervisor {
  private readonly inFlight: InFlight;
  private readonly announcer: Announcer;

  constructor(
    private readonly engine: Engine,
    private readonly repo: Repo,
    private readonly key: string,
    private readonly alarm: Alarm,
  ) {
    this.inFlight = new InFlight(() => alarm.ring());
    this.announcer = new Announcer(() => alarm.ring());
  }

  supervised(): Supervised[] {
    return activeStores(this.repo).flatMap((store) => {
      try {
        const owner = localOwner(store);
        return owner && ownerKey(owner) === this.key
          ? [{ runtime: new Runtime(this.engine, store), record: store.read() }]
          : [];
      } catch {
        // Removed just now, or written by a newer version. Neither may stop the others.
        return [];
      }
    });
  }

  /** Stores what was seen. Undefined if the record changed while it was being judged, which has already rung the alarm. */
  private publish({ store }: Runtime, seen: Situation): Situation | undefined {
    const situation = assessed(seen);
    if (Bun.deepEquals(seen.record, situation.record)) return situation;
    let isCurrent = false;
    const record = store.apply(({ updated_at }) => {
      isCurrent = updated_at === seen.record.updated_at;
      return isCurrent ? eventsSeenIn(seen) : undefined;
    });
    return isCurrent ? { ...seen, record } : undefined;
  }

  /** Returns how long it may sleep. */
  private async pass(supervised: Supervised[], { runtime: first }: Supervised, outboxes: OutboxWatch): Promise<number> {
    outboxes.follow(supervised);
    const panes = await first.tmux.listPanes();
    const clock = tickClock(supervisorFiles(this.repo, first.owner).clock);
    const surroundings = {
      clock,
      thresholds: readThresholds(this.repo.home),
      room: readRoom(this.repo, first.owner.worktrees),
    };
    const current = new Map<string, Supervised>();
    const situations = supervised.map(({ runtime, record }) => {
      const seen = situationOf(record, observe(runtime, record, panes), surroundings);
      this.inFlight.abortOvertaken(record);
      const situation = runtime.store.exists() ? this.publish(runtime, seen) : undefined;
      if (!situation) return assessed(seen);
      current.set(record.id, { runtime, record: situation.record });
      this.announcer.announce(runtime, situation);
      prepareWorkflow(runtime, situation.record);
      return situation;
    });
    const records = situations.map(({ record }) => record);
    for (const action of decide({
      situations,
      clock,
      day: readDay(first, records),
      named: namedPlaces(first, records),
    })) {
      const workflow = current.get(action.workflow);
      const mustWait = action.type === "retire" && this.announcer.isBusyWith(action.workflow);
      if (workflow && !mustWait) this.inFlight.begin(workflow.runtime, action, { record: workflow.record, panes });
    }
    const isBooting = situations.some(({ verdicts }) =>
      [...verdicts.values()].some(({ status }) => status === "starting"),
    );
    return isBooting ? BOOTING_TICK_MS : TICK_MS;
  }

  /** Until nothing is live. */
  async run(log: string): Promise<void> {
    let known: Supervised[] = [];
    using outboxes = new OutboxWatch(() => this.alarm.ring());
    while (existsSync(this.repo.live)) {
      const supervised = this.supervised();
      const [first] = supervised;
      if (first) known = supervised;
      if (!first && this.inFlight.isEmpty) break;
      const pause = await (first ? this.pass(supervised, first, outboxes) : Promise.resolve(BOOTING_TICK_MS)).catch(
        (error) => {
          if (existsSync(this.repo.live)) appendLine(log, { at: now(), error: messageOf(error) });
          return Bun.sleep(TICK_MS).then(() => 0);
        },
      );
      await this.alarm.sleep(pause);
    }
    await Promise.all(known.filter(({ runtime }) => !runtime.store.exists()).map(abandon));
    for (const store of activeStores(this.repo)) await rescueStranded(this.engine, store);
    await this.announcer.part();
  }
}

export async function supervise(engine: Engine, repo: Repo, key: string): Promise<void> {
  using alarm = new Alarm(repo.live, WAKE_FILE);
  const supervisor = new Supervisor(engine, repo, key, alarm);
  const [first] = supervisor.supervised();
  if (!first) return;
  const files = supervisorFiles(repo, first.runtime.owner);
  let lock: Lock | undefined = await acquireLock(files.lock, AbortSignal.timeout(ELECTION_MS)).catch(() => undefined);
  while (lock) {
    markRelease(repo, first.runtime.owner);
    // The user's own fetches fail too, so this does not wait until one of COSAW's has.
    removeHalfMadeWorktrees(repo.gitDir);
    await supervisor.run(files.log);
    lock[Symbol.dispose]();
    // A command adds its work before it tests the lock, so either it starts a successor or this sees the work.
    lock = supervisor.supervised().length > 0 ? tryLock(files.lock) : undefined;
  }
}
