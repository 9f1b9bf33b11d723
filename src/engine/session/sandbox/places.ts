import { basename, join } from "node:path";
import type { Environment } from "../../../host/program.ts";
import type { Config } from "../../model/config.ts";
import { shortHash } from "../../store/owner.ts";
import type { Repo } from "../../store/repo.ts";

/** A checkout that COSAW makes, and what it is for. */
export interface Site {
  repo: Repo;
  /** The workflow's own. */
  env: Environment;
  config: Config;
  target: string;
  path: string;
  /** How to start cosaw-mcp. */
  program: readonly string[];
  workflowId?: string;
}

export interface Places {
  /** In the repo, as a linked worktree's is, so that commits outlive the checkout. */
  gitDir: string;
  /** Beside the checkout. It holds the rest. */
  folder: string;
  home: string;
  temp: string;
  /** For the engine's own git, and out of an agent's sight. */
  exchange: string;
  sockets: string;
  /** An empty file. */
  blank: string;
}

export function placesOf({ repo, path }: Pick<Site, "repo" | "path">): Places {
  const folder = `${path}.sandbox`;
  const inside = (name: string): string => join(folder, name);
  return {
    gitDir: join(repo.live, "clones", `${basename(path)}-${shortHash(path)}`),
    folder,
    home: inside("home"),
    temp: inside("tmp"),
    exchange: inside("exchange"),
    sockets: inside("sockets"),
    blank: inside("blank"),
  };
}
