import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { listFolder, readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { acquireLock, type Lock } from "../../../host/flock.ts";
import { WITHOUT_HOOKS } from "../../../host/git/git.ts";
import { requireBranchTip, setBranch } from "../../../host/git/refs.ts";
import { endMarked } from "../../../host/processes/index.ts";
import { branchOf, integrationBranch, phaseKey } from "../../model/branches.ts";
import type { Commands } from "../../model/config.ts";
import { type PhaseRecord, phaseOf, taskOf } from "../../model/workflow.ts";
import { releaseSessionName } from "../../store/sessions.ts";
import { claimSlot } from "../../store/slots.ts";
import { claimName } from "../names.ts";
import { MARK, type Runtime } from "../runtime.ts";
import { type Furnishings, filesToCopy, furnish } from "./furnish.ts";
import { checkoutLimits, tearDown } from "./set-up.ts";

/**
 * While a merge is gated, the phases that wait for it get their worktrees, set up on that very commit. A task takes its
 * worktree only if that commit is its base, so it cannot tell one from a worktree that was made at its start.
 */

/** Setup's output may hold its own path, so the session's name is taken early too. */
interface Reservation {
  phase: string;
  ready?: { commit: string; setup: Commands; furnishings: Furnishings };
}

const FOLDER = "ahead";

/** By their reservations' paths. */
const underWay = new Map<string, { commit: string; controller: AbortController; done: Promise<void> }>();

function pathOf({ store }: Runtime, session: string): string {
  return store.localPath(FOLDER, `${session}.json`);
}

function reservationOf(runtime: Runtime, session: string): Reservation | undefined {
  return readJsonIfWhole(pathOf(runtime, session));
}

function reservedSessions({ store }: Runtime): string[] {
  return listFolder(store.localPath(FOLDER)).flatMap((name) => (name.endsWith(".json") ? basename(name, ".json") : []));
}

function lock({ store }: Runtime, session: string, signal?: AbortSignal): Promise<Lock> {
  return acquireLock(store.localPath("locks", `${session}.ahead`), signal);
}

export function preparedFor(runtime: Runtime, phase: PhaseRecord): string | undefined {
  return reservedSessions(runtime).find((session) => reservationOf(runtime, session)?.phase === phaseKey(phase));
}

async function dismantle(runtime: Runtime, session: string): Promise<void> {
  const path = runtime.worktreeOf(session);
  if (!existsSync(path)) return;
  if (existsSync(join(path, ".git"))) await tearDown(runtime, session);
  await endMarked(MARK, runtime.markOf(session));
  await runtime.checkoutOf(session).remove();
}

async function prepare(runtime: Runtime, session: string, commit: string, signal: AbortSignal): Promise<void> {
  const { store, git } = runtime;
  using _lock = await lock(runtime, session, signal);
  const { phase, ready } = reservationOf(runtime, session) ?? {};
  if (!phase || ready?.commit === commit) return;
  writeJson(pathOf(runtime, session), { phase }, { durable: true });
  await dismantle(runtime, session);
  claimSlot(store.repo.home, runtime.worktreeOf(session), false);
  await runtime.checkoutOf(session).create({ detachedAt: commit }, checkoutLimits(runtime, session, signal));
  const { setup } = store.read().config;
  const files = await filesToCopy(git);
  const { failure, ...furnishings } = await furnish(runtime, { session, base: commit, files, signal });
  if (failure || signal.aborted) return;
  writeJson(pathOf(runtime, session), { phase, ready: { commit, setup, furnishings } }, { durable: true });
}

/** In the background. Whatever goes wrong goes wrong again when the task starts, which says so. */
function beginPreparing(runtime: Runtime, session: string, commit: string): AbortController {
  const key = pathOf(runtime, session);
  const earlier = underWay.get(key);
  if (earlier?.commit === commit && !earlier.controller.signal.aborted) return earlier.controller;
  earlier?.controller.abort();
  const controller = new AbortController();
  const done = prepare(runtime, session, commit, controller.signal)
    .catch(() => {})
    .finally(() => underWay.get(key)?.done === done && underWay.delete(key));
  underWay.set(key, { commit, controller, done });
  return controller;
}

/** No other worktree stays prepared, which bounds the disk that they take. Returns a function that gives up. */
export async function prepareWorktrees(runtime: Runtime, phases: PhaseRecord[], commit: string): Promise<() => void> {
  const { store, tmux } = runtime;
  const keys = store.read().config.setup.length > 0 ? phases.map(phaseKey) : [];
  if (keys.length === 0) return () => {};
  for (const session of reservedSessions(runtime)) {
    const isWanted = keys.includes(reservationOf(runtime, session)?.phase ?? "") || phaseOf(store.read(), session);
    if (!isWanted) await discardPrepared(runtime, session);
  }
  const panes = await tmux.listPanes();
  // Nothing is awaited from here on, so no phase can start in between.
  const waiting = store.read().phases.filter((phase) => !phase.task && keys.includes(phaseKey(phase)));
  const controllers = waiting.map((phase) => {
    const known = preparedFor(runtime, phase);
    const session = known ?? claimName(runtime, panes, phase);
    if (!known) writeJson(pathOf(runtime, session), { phase: phaseKey(phase) }, { durable: true });
    return beginPreparing(runtime, session, commit);
  });
  return () => {
    for (const controller of controllers) controller.abort();
  };
}

/** Puts a prepared worktree on the task's branch. Undefined, with nothing left of it, if it is not what the task needs. */
export async function takePrepared(
  runtime: Runtime,
  session: string,
  signal?: AbortSignal,
): Promise<Furnishings | undefined> {
  const { store, git } = runtime;
  const path = pathOf(runtime, session);
  if (!existsSync(path)) return undefined;
  const base = taskOf(store.read(), session).base ?? (await requireBranchTip(git, integrationBranch(store.id)));
  const preparing = underWay.get(path);
  if (preparing?.commit !== base) preparing?.controller.abort();
  using _lock = await lock(runtime, session, signal);
  const { ready } = reservationOf(runtime, session) ?? {};
  const record = store.read();
  const isWhole = existsSync(join(runtime.worktreeOf(session), ".git"));
  const fits = isWhole && ready?.commit === base && Bun.deepEquals(ready.setup, record.config.setup);
  if (!fits) await dismantle(runtime, session);
  rmSync(path, { force: true });
  claimSlot(store.repo.home, runtime.worktreeOf(session), true);
  if (!fits) return undefined;
  store.note(session, { base });
  const checkout = runtime.checkoutOf(session);
  const branch = branchOf(record, session);
  await checkout.git.run([...WITHOUT_HOOKS, "checkout", "--quiet", "--no-track", "-b", branch]);
  if (checkout.isConfined) await setBranch(git, branch, base);
  return ready.furnishings;
}

export async function discardPrepared(runtime: Runtime, session: string): Promise<void> {
  const { store } = runtime;
  const path = pathOf(runtime, session);
  if (!existsSync(path)) return;
  underWay.get(path)?.controller.abort();
  using _lock = await lock(runtime, session);
  // Its task may have taken it meanwhile.
  if (!existsSync(path)) return;
  await dismantle(runtime, session);
  rmSync(path);
  if (!phaseOf(store.read(), session)) releaseSessionName(store.repo.home, session);
}

export async function discardAllPrepared(runtime: Runtime): Promise<void> {
  await Promise.all(reservedSessions(runtime).map((session) => discardPrepared(runtime, session)));
}

/** For a workflow whose record is gone. */
export async function stopPreparing({ store }: Runtime): Promise<void> {
  const own = [...underWay].flatMap(([path, preparing]) => (path.startsWith(store.localPath()) ? preparing : []));
  for (const { controller } of own) controller.abort();
  await Promise.all(own.map(({ done }) => done));
}
