import { mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDamagedJson, readJsonIfWhole, writeJson } from "../../host/files.ts";
import { errnoOf } from "../../host/refusal.ts";
import { SESSION_ENTRY_FILE, type SessionEntry } from "../contract/home.ts";
import type { Role } from "../model/task.ts";
import { tasksOf } from "../model/workflow.ts";
import { knownRepos, type Repo } from "./repo.ts";
import { liveStores } from "./workflow-store.ts";

/** Host-local: the session's wiring, signals, deliveries and context history. */
export function sessionFolder(home: string, session: string): string {
  return join(home, "sessions", session);
}

/** Within a session's folder: a sandboxed agent's own settings and transcripts. */
export const AGENT_STATE = "agent";

/** From the record that holds the session. A workflow that is under way has the better claim to a name. */
function rebuildEntry(folder: string): void {
  const session = basename(folder);
  const stores = knownRepos({ COSAW_HOME: dirname(dirname(folder)) }).flatMap(liveStores);
  for (const store of stores.sort((one, other) => Number(other.isActive()) - Number(one.isActive()))) {
    const record = store.readIfAble();
    const task = record && tasksOf(record).find((each) => each.session === session);
    if (!task) continue;
    writeSessionEntry(store.repo, session, task.role, store.id);
    return;
  }
}

export function readSessionEntry(folder: string): SessionEntry | undefined {
  const path = join(folder, SESSION_ENTRY_FILE);
  if (isDamagedJson(path)) rebuildEntry(folder);
  return readJsonIfWhole(path);
}

export function writeSessionEntry(repo: Repo, session: string, role: SessionEntry["role"], workflowId?: string): void {
  const inbox = role === "main" || role === "own" ? "main" : session;
  const entry: SessionEntry = { root: repo.root, git_dir: repo.gitDir, workflow_id: workflowId, role, inbox };
  writeJson(join(sessionFolder(repo.home, session), SESSION_ENTRY_FILE), entry, { durable: true });
}

export interface Claim {
  wanted: string;
  role: Role;
  workflowId: string;
  /** The names of the tmux sessions that exist, which may be anybody's. */
  inUse: ReadonlySet<string>;
}

/** Takes the wanted name, or the first free one with a suffix. Making the folder is the claim, so it is atomic. */
export function claimSessionName(repo: Repo, { wanted, role, workflowId, inUse }: Claim): string {
  mkdirSync(join(repo.home, "sessions"), { recursive: true, mode: 0o700 });
  for (let count = 1; ; count++) {
    const session = count === 1 ? wanted : `${wanted}-${count}`;
    if (inUse.has(session)) continue;
    try {
      mkdirSync(sessionFolder(repo.home, session));
    } catch (error) {
      if (errnoOf(error) === "EEXIST") continue;
      throw error;
    }
    writeSessionEntry(repo, session, role, workflowId);
    return session;
  }
}

export function releaseSessionName(home: string, session: string): void {
  rmSync(sessionFolder(home, session), { recursive: true, force: true });
}
