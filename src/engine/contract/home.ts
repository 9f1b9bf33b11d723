import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDamagedJson, listFolder, readJsonIfWhole } from "../../host/files.ts";

/** The files in COSAW_HOME through which the engine and the orchestrator find each other. */
export function sharedFiles(home: string): Record<"token" | "orchestrator" | "repos" | "sessions", string> {
  return {
    token: join(home, "token"),
    orchestrator: join(home, "orchestrator.json"),
    repos: join(home, "repos.json"),
    // A session's name is taken by making a folder of that name here.
    sessions: join(home, "sessions"),
  };
}

/** Written by a listening orchestrator. */
export interface OrchestratorAddress {
  url: string;
}

export interface KnownRepo {
  root: string;
  git_dir: string;
  /** `init` ran here, which lets the orchestrator launch in it. */
  initialised: boolean;
}

/** What lets a session be found by name from any folder, also after it has closed. */
export interface SessionEntry {
  root: string;
  git_dir: string;
  /** Absent for a person's own Claude. */
  workflow_id?: string;
  role: "task" | "main" | "reviewer" | "own";
  /** The mailbox on the workflow's bus. */
  inbox: string;
}

export const SESSION_ENTRY_FILE = "session.json";

/** Every session that this home has run, as far as its entry can be read. */
export function readSessionIndex(home: string): SessionEntry[] {
  const { sessions } = sharedFiles(home);
  return listFolder(sessions).flatMap(
    (session) => readJsonIfWhole<SessionEntry>(join(sessions, session, SESSION_ENTRY_FILE)) ?? [],
  );
}

/** What `init` added to a repo. It is there from `init` until `init --undo`. */
export function initNotePath(gitDir: string): string {
  return join(gitDir, "cosaw", "init.json");
}

function reposOfSessions(home: string): KnownRepo[] {
  const roots = new Map(readSessionIndex(home).map(({ git_dir, root }) => [git_dir, root]));
  return [...roots].map(([git_dir, root]) => ({ root, git_dir, initialised: existsSync(initNotePath(git_dir)) }));
}

/** A damaged list is rebuilt from the sessions, each of which names its repo. */
export function readKnownRepos(home: string): KnownRepo[] {
  const path = sharedFiles(home).repos;
  return readJsonIfWhole<KnownRepo[]>(path) ?? (isDamagedJson(path) ? reposOfSessions(home) : []);
}
