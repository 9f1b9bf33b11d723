import { dirname, join } from "node:path";
import { readText, writeAtomically } from "../../host/files.ts";
import { isLocked, tryLock } from "../../host/flock.ts";
import { isRunning } from "../../host/processes/index.ts";
import type { Environment } from "../../host/program.ts";
import { localOwner, type Owner, ownerKey, shortHash, tmuxOf } from "../store/owner.ts";
import { type Repo, repoAt } from "../store/repo.ts";
import { readSessionEntry } from "../store/sessions.ts";
import { activeStores } from "../store/workflow-store.ts";

const START_MS = 20_000;
const EXIT_MS = 10_000;
const POLL_MS = 15;

/** Starts its arguments again whenever a signal kills them. Any other exit is final, so a lost binary cannot loop. */
const RESPAWN = 'while :; do "$@"; [ $? -gt 128 ] || exit; sleep 0.1; done';

export function supervisorFiles(
  repo: Repo,
  owner: Owner,
): { lock: string; release: string; starting: string; clock: string; log: string } {
  const file = (name: string): string => join(repo.live, "supervisors", ownerKey(owner), name);
  return {
    lock: file("lock"),
    release: file("release"),
    starting: file("starting.lock"),
    clock: file("clock.json"),
    log: file("errors.jsonl"),
  };
}

function labelOf(repo: Repo, owner: Owner): string {
  return `cosaw-supervisor-${shortHash(repo.gitDir + owner.home_id)}`;
}

/** Raise it when a supervisor that an earlier release started could no longer serve this release's agents or records. */
const SUPERVISOR_RELEASE = 2;

export function markRelease(repo: Repo, owner: Owner): void {
  writeAtomically(supervisorFiles(repo, owner).release, String(SUPERVISOR_RELEASE));
}

function isOutdated(repo: Repo, owner: Owner): boolean {
  return Number(readText(supervisorFiles(repo, owner).release) ?? 1) < SUPERVISOR_RELEASE;
}

/** It keeps nothing in memory that its successor needs. */
async function endOutdated(repo: Repo, owner: Owner): Promise<void> {
  const tmux = tmuxOf(owner, repo.env);
  const panes = (await tmux.listPanes()).filter((pane) => pane.owner === labelOf(repo, owner));
  for (const pane of panes) await tmux.killSession(pane.session);
  const deadline = performance.now() + EXIT_MS;
  while (panes.length > 0 && isLocked(supervisorFiles(repo, owner).lock) && performance.now() < deadline) {
    await Bun.sleep(POLL_MS);
  }
}

/** In a tmux session of its own: never a child of whoever needed it, who may be a task that is about to be closed. */
export async function ensureSupervisor(repo: Repo, owner: Owner, notBefore?: Promise<unknown>): Promise<void> {
  const { lock, starting } = supervisorFiles(repo, owner);
  if (isLocked(lock) && !isOutdated(repo, owner)) return;
  using starter = tryLock(starting);
  if (!starter) return;
  if (isLocked(lock) && isOutdated(repo, owner)) await endOutdated(repo, owner);
  markRelease(repo, owner);
  await notBefore;
  const label = labelOf(repo, owner);
  const tmux = tmuxOf(owner, repo.env);
  const supervise = [...owner.program, "supervise", repo.root, repo.gitDir, repo.home, ownerKey(owner)];
  const name = `${label}-${crypto.randomUUID().slice(0, 4)}`;
  const pane = await tmux.newSession({
    name,
    owner: label,
    cwd: "/",
    command: ["sh", "-c", RESPAWN, "sh", ...supervise],
    closeOnExit: true,
  });
  // Until it holds its lock, every other caller would start one too.
  const deadline = performance.now() + START_MS;
  while (!isLocked(lock) && isRunning(pane.pid) && performance.now() < deadline) await Bun.sleep(POLL_MS);
}

function activeOwners(repo: Repo): Owner[] {
  const owners = activeStores(repo).flatMap((store) => localOwner(store) ?? []);
  return [...new Map(owners.map((owner) => [ownerKey(owner), owner])).values()];
}

/** Every command passes through this, which is how a run comes back after a kill or a reboot. */
export async function reviveSupervisors(repo: Repo): Promise<void> {
  await Promise.all(activeOwners(repo).map((owner) => ensureSupervisor(repo, owner)));
}

/** For an agent's hook that finds nobody reading its outbox. Where it cannot reach the store or tmux, the outbox waits. */
export async function callSupervisorTo(folder: string, env: Environment = process.env): Promise<void> {
  try {
    const entry = readSessionEntry(folder);
    if (entry) await reviveSupervisors(repoAt(entry, { ...env, COSAW_HOME: dirname(dirname(folder)) }));
  } catch {
    // The next command starts one.
  }
}

/** Lets a command that ended the last of the work return only once no process remains. */
export async function awaitSupervisorExit(repo: Repo, owner: Owner): Promise<void> {
  const tmux = tmuxOf(owner, repo.env);
  const deadline = performance.now() + EXIT_MS;
  while (performance.now() < deadline && !activeOwners(repo).some((other) => ownerKey(other) === ownerKey(owner))) {
    const panes = await tmux.listPanes();
    const remains =
      panes.length > 0 ? panes.some((pane) => pane.owner === labelOf(repo, owner)) : await tmux.isExiting();
    if (!remains) return;
    await Bun.sleep(POLL_MS);
  }
}
