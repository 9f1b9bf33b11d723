import { existsSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join, resolve } from "node:path";
import { readJson, readText, writeAtomically, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { type Environment, ownCommand } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { Tmux } from "../../host/tmux.ts";
import { makeHome, type Repo } from "./repo.ts";
import type { WorkflowStore } from "./workflow-store.ts";

/** Who runs a workflow's agents. A host and a container that share a repo each look after only their own. */
export interface Owner {
  host: string;
  /** Identifies a COSAW_HOME, which outlasts the host names of laptops and containers. */
  home_id: string;
  socket: string;
  socket_folder?: string;
  worktrees: string;
  /** How hooks and the supervisor start cosaw-mcp. */
  program: string[];
}

function homeId(home: string): string {
  const path = join(home, "id");
  const create = (): string => {
    const id = crypto.randomUUID();
    writeAtomically(path, id, { durable: true });
    return id;
  };
  const known = readText(path);
  if (known) return known;
  makeHome(home);
  return withLock(`${path}.lock`, () => readText(path) ?? create());
}

export function shortHash(text: string): string {
  return Bun.hash(text).toString(16).padStart(16, "0").slice(0, 8);
}

/** cosaw-mcp as a command, for the processes that the engine starts. */
export function cosawProgram(env: Environment): string[] {
  const named = env.COSAW_MCP_BIN;
  return named ? [Bun.which(named, { PATH: env.PATH }) ?? resolve(named)] : ownCommand();
}

export function currentOwner(repo: Repo): Owner {
  const { env, home, root } = repo;
  const repoFolder = `${basename(root).replace(/[^\w.-]/g, "_")}-${shortHash(repo.gitDir)}`;
  return {
    host: hostname(),
    home_id: homeId(home),
    socket: env.COSAW_TMUX_SOCKET || "cosaw",
    socket_folder: env.TMUX_TMPDIR,
    worktrees: resolve(env.COSAW_WORKTREES || join(home, "worktrees"), repoFolder),
    program: cosawProgram(env),
  };
}

export function ownerOf(store: WorkflowStore): Owner | undefined {
  return readJson(store.localPath("owner.json"));
}

/** Its owner, if that is this user on this host. */
export function localOwner(store: WorkflowStore): Owner | undefined {
  const owner = ownerOf(store);
  if (owner?.home_id !== homeId(store.repo.home)) return undefined;
  // An upgrade may have moved cosaw-mcp since the workflow began.
  const isThere = owner.program.every((word) => !word.startsWith("/") || existsSync(word));
  return isThere ? owner : { ...owner, program: cosawProgram(store.repo.env) };
}

export function requireOwner(store: WorkflowStore): Owner {
  const owner = localOwner(store);
  if (owner) return owner;
  const where = ownerOf(store)?.host ?? "only its record is here";
  throw new Refusal(
    "conflict",
    `Workflow ${store.id} belongs to another host or user (${where}). Act on it there, or take it over with workflow-resume.`,
  );
}

/** One supervisor serves all the workflows of a repo that share this key. */
export function ownerKey(owner: Owner): string {
  return shortHash(JSON.stringify([owner.home_id, owner.socket, owner.socket_folder]));
}

export function tmuxOf(owner: Owner, env: Environment): Tmux {
  return new Tmux(owner.socket, { ...env, TMUX_TMPDIR: owner.socket_folder });
}

export function takeOwnership(store: WorkflowStore): void {
  writeJson(store.localPath("owner.json"), currentOwner(store.repo), { durable: true });
}

/** The environment that the workflow was started with. It holds secrets, so it goes when the workflow ends. */
export function environmentOf(store: WorkflowStore): Environment | undefined {
  return readJson(store.localPath("environment.json"));
}

export function keepEnvironment(store: WorkflowStore, env: Environment): void {
  writeJson(store.localPath("environment.json"), env, { mode: 0o600, durable: true });
}

export function forgetEnvironment(store: WorkflowStore): void {
  rmSync(store.localPath("environment.json"), { force: true });
}
