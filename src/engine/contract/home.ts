import { join } from "node:path";
import { readJson } from "../../host/files.ts";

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

export function readKnownRepos(home: string): KnownRepo[] {
  return readJson<KnownRepo[]>(sharedFiles(home).repos) ?? [];
}
