import { existsSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join, resolve } from "node:path";
import { isDamagedJson, readJsonIfWhole, readText, writeAtomically, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { type Environment, ownCommand } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { Tmux } from "../../host/tmux.ts";
import { readSessionIndex } from "../contract/home.ts";
import { step } from "../contract/remedies.ts";
import { tasksOf } from "../model/workflow.ts";
import { makeHome, type Repo, repoAt } from "./repo.ts";
import { readSessionEntry, sessionFolder } from "./sessions.ts";
import { WorkflowStore } from "./workflow-store.ts";

/** Who runs a workflow's agents. A host and a container that share a repo each look after only their own. */
export interface Owner {
  host: string;
  /** Identifies a COSAW_HOME, which outlasts the host names of laptops and containers. */
  home_id: string;
  /** Tells this repo's gates from another's. A workflow that began without one keeps its old marks. */
  repo_mark?: string;
  socket: string;
  socket_folder?: string;
  worktrees: string;
  /** How hooks and the supervisor start cosaw-mcp. */
  program: string[];
}

function ownerPath(store: WorkflowStore): string {
  return store.localPath("owner.json");
}

/** The id under which this home ran its sessions, as their workflows remember it. */
function formerHomeId(home: string): string | undefined {
  const stores = readSessionIndex(home).flatMap((entry) =>
    entry.workflow_id ? new WorkflowStore(repoAt(entry, {}), entry.workflow_id) : [],
  );
  const owners = stores.flatMap((store) => readJsonIfWhole<Owner>(ownerPath(store)) ?? []);
  return owners.find(({ host, home_id }) => host === hostname() && home_id)?.home_id;
}

function homeId(home: string): string {
  const path = join(home, "id");
  // A power cut can leave a file empty, or full of zeros.
  const read = (): string | undefined => readText(path)?.replaceAll("\0", "") || undefined;
  const create = (): string => {
    const id = (existsSync(path) && formerHomeId(home)) || crypto.randomUUID();
    writeAtomically(path, id, { durable: true });
    return id;
  };
  const known = read();
  if (known) return known;
  makeHome(home);
  return withLock(`${path}.lock`, () => read() ?? create());
}

export function shortHash(text: string): string {
  return Bun.hash(text).toString(16).padStart(16, "0").slice(0, 8);
}

/** cosaw-mcp as a command, for the processes that the engine starts. */
export function cosawProgram(env: Environment): string[] {
  const named = env.COSAW_MCP_BIN;
  return named ? [Bun.which(named, { PATH: env.PATH }) ?? resolve(named)] : ownCommand();
}

export function worktreesFolder({ env, home, root, gitDir }: Repo): string {
  const repoFolder = `${basename(root).replace(/[^\w.-]/g, "_")}-${shortHash(gitDir)}`;
  return resolve(env.COSAW_WORKTREES || join(home, "worktrees"), repoFolder);
}

export function currentOwner(repo: Repo): Owner {
  const { env, home } = repo;
  return {
    host: hostname(),
    home_id: homeId(home),
    repo_mark: shortHash(repo.gitDir),
    socket: env.COSAW_TMUX_SOCKET || "cosaw",
    socket_folder: env.TMUX_TMPDIR,
    worktrees: worktreesFolder(repo),
    program: cosawProgram(env),
  };
}

/** Only where the workflow's sessions ran in this home, or it has none that could be running elsewhere. */
function rebuildOwner(store: WorkflowStore): void {
  const { repo } = store;
  const record = store.readIfAble();
  if (!record) return;
  const ranHere = tasksOf(record).map(({ session }) => readSessionEntry(sessionFolder(repo.home, session)));
  if (ranHere.length > 0 && !ranHere.some((entry) => entry?.workflow_id === store.id)) return;
  // Its own environment names its socket and its worktrees, which need not be the caller's.
  writeJson(ownerPath(store), currentOwner({ ...repo, env: environmentOf(store) ?? repo.env }), { durable: true });
  store.log({ type: "rebuilt", detail: "owner.json" });
}

export function ownerOf(store: WorkflowStore): Owner | undefined {
  const owner = readJsonIfWhole<Owner>(ownerPath(store));
  if (owner || !isDamagedJson(ownerPath(store))) return owner;
  rebuildOwner(store);
  return readJsonIfWhole(ownerPath(store));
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
  const unknown = isDamagedJson(ownerPath(store)) ? `${ownerPath(store)} is damaged` : "only its record is here";
  const where = ownerOf(store)?.host ?? unknown;
  throw new Refusal("conflict", `Workflow ${store.id} belongs to another host or user (${where}).`, [
    "Act on it there.",
    step("To take it over,", "workflow_resume", store.id),
  ]);
}

/** One supervisor serves all the workflows of a repo that share this key. */
export function ownerKey(owner: Owner): string {
  return shortHash(JSON.stringify([owner.home_id, owner.socket, owner.socket_folder]));
}

export function tmuxOf(owner: Owner, env: Environment): Tmux {
  return new Tmux(owner.socket, { ...env, TMUX_TMPDIR: owner.socket_folder });
}

export function takeOwnership(store: WorkflowStore): void {
  writeJson(ownerPath(store), currentOwner(store.repo), { durable: true });
}

/** The environment that the workflow was started with. It holds secrets, so it goes when the workflow ends. */
export function environmentOf(store: WorkflowStore): Environment | undefined {
  return readJsonIfWhole(store.localPath("environment.json"));
}

export function hasLostEnvironment(store: WorkflowStore): boolean {
  return isDamagedJson(store.localPath("environment.json"));
}

export function keepEnvironment(store: WorkflowStore, env: Environment): void {
  writeJson(store.localPath("environment.json"), env, { mode: 0o600, durable: true });
}

export function forgetEnvironment(store: WorkflowStore): void {
  rmSync(store.localPath("environment.json"), { force: true });
}
