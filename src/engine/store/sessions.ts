import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readJson, writeJson } from "../../host/files.ts";
import { errnoOf } from "../../host/refusal.ts";
import type { Repo } from "./repo.ts";

/** What lets a session be found by name from any folder, also after it has closed. */
export interface SessionEntry {
  root: string;
  git_dir: string;
  /** Absent for a person's own Claude. */
  workflow_id?: string;
  role: "task" | "main" | "own";
  /** The mailbox on the workflow's bus. */
  inbox: string;
}

/** Host-local: the session's wiring, signals, deliveries and context history. */
export function sessionFolder(home: string, session: string): string {
  return join(home, "sessions", session);
}

export function readSessionEntry(folder: string): SessionEntry | undefined {
  return readJson(join(folder, "session.json"));
}

export function writeSessionEntry(repo: Repo, session: string, role: SessionEntry["role"], workflowId?: string): void {
  const inbox = role === "task" ? session : "main";
  const entry: SessionEntry = { root: repo.root, git_dir: repo.gitDir, workflow_id: workflowId, role, inbox };
  writeJson(join(sessionFolder(repo.home, session), "session.json"), entry, { durable: true });
}

export interface Claim {
  wanted: string;
  role: "task" | "main";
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
