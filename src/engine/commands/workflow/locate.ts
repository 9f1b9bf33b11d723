import { cosawHome } from "../../../host/folders.ts";
import { Refusal } from "../../../host/refusal.ts";
import { step } from "../../contract/remedies.ts";
import { tasksOf } from "../../model/workflow.ts";
import { type Engine, Runtime } from "../../session/runtime.ts";
import { hasLostEnvironment, keepEnvironment, localOwner } from "../../store/owner.ts";
import { knownRepos, openRepo, type Repo, repoAt } from "../../store/repo.ts";
import { readSessionEntry, sessionFolder } from "../../store/sessions.ts";
import { activeStores, allStores, WorkflowStore } from "../../store/workflow-store.ts";
import { reviveSupervisors } from "../../supervisor/presence.ts";
import { workflowEnvironment } from "./create.ts";

export interface WorkflowAddress {
  workflow_id?: string;
  repo?: string;
}

export interface SessionAddress {
  session: string;
  repo?: string;
}

/** A workflow whose environment was lost takes the caller's, unless the caller is an agent, before it goes on. */
async function revive({ env, warn }: Engine, repo: Repo): Promise<void> {
  const lost = env.COSAW_SESSION ? [] : activeStores(repo).filter(hasLostEnvironment).filter(localOwner);
  for (const store of lost) {
    keepEnvironment(store, await workflowEnvironment(repo));
    store.log({ type: "rebuilt", detail: "environment.json" });
    warn?.(`The environment kept for workflow ${store.id} was damaged, so it goes on with this command's.`);
  }
  await reviveSupervisors(repo);
}

export async function locateRepo(engine: Engine, folder: string | undefined): Promise<Repo> {
  const repo = await openRepo(folder, engine.env);
  await revive(engine, repo);
  return repo;
}

/** A repo that was named must exist. The current folder need not be one. */
export async function repoIfAny({ env }: Engine, folder: string | undefined): Promise<Repo | undefined> {
  return openRepo(folder, env).catch((error) => {
    if (folder || !(error instanceof Refusal)) throw error;
    return undefined;
  });
}

/** In a main session that COSAW started, its own workflow. */
export function ownWorkflowId({ env }: Engine): string | undefined {
  return env.COSAW_SESSION
    ? readSessionEntry(sessionFolder(cosawHome(env), env.COSAW_SESSION))?.workflow_id
    : undefined;
}

export function requireWorkflowId(engine: Engine, address: WorkflowAddress): string {
  const id = address.workflow_id ?? ownWorkflowId(engine);
  if (!id) {
    throw new Refusal("invalid", "Invalid input: workflow_id is required.", [
      step("To list the workflows,", "workflow_list"),
    ]);
  }
  return id;
}

/** Ids can be chosen, so two repos can have the same one. */
export function theOnly(stores: readonly WorkflowStore[]): WorkflowStore | undefined {
  const [store, other] = stores;
  if (!store || !other) return store;
  const repos = stores.map(({ repo }) => repo.root).join(" and in ");
  throw new Refusal("invalid", `There is a workflow ${store.id} in ${repos}. Nothing was done.`, [
    { opening: "Say which with", act: { option: "repo" } },
  ]);
}

/** The repo's live store, then its committed record, then, unless a repo was named, this user's other repos. */
export async function locateWorkflow(engine: Engine, address: WorkflowAddress): Promise<WorkflowStore> {
  const id = requireWorkflowId(engine, address);
  const repo = await repoIfAny(engine, address.repo);
  const here = repo ? [new WorkflowStore(repo, id), new WorkflowStore(repo, id, true)] : [];
  const elsewhere = address.repo ? [] : knownRepos(engine.env).map((other) => new WorkflowStore(other, id));
  const exists = (candidate: WorkflowStore): boolean => candidate.exists();
  const store = here.find(exists) ?? theOnly(elsewhere.filter(exists));
  if (!store) {
    const where = repo ? `in ${repo.root}` : "in any of your repos, and this folder is not a git repository";
    throw new Refusal("not_found", `There is no workflow ${id} ${where}.`, [step("To list them,", "workflow_list")]);
  }
  await revive(engine, store.repo);
  return store;
}

function holds(store: WorkflowStore, session: string): boolean {
  const record = store.readIfAble();
  return record !== undefined && tasksOf(record).some((task) => task.session === session);
}

/** By the session index, from any folder. The repo is searched only for a session that ran on another host. */
export async function locateSession(engine: Engine, { session, repo }: SessionAddress): Promise<WorkflowStore> {
  const entry = readSessionEntry(sessionFolder(cosawHome(engine.env), session));
  const indexed = entry?.workflow_id ? new WorkflowStore(repoAt(entry, engine.env), entry.workflow_id) : undefined;
  if (indexed?.exists() && tasksOf(indexed.read()).some((task) => task.session === session)) {
    await revive(engine, indexed.repo);
    return indexed;
  }
  const here = await repoIfAny(engine, repo);
  const store = here && allStores(here).find((candidate) => holds(candidate, session));
  if (!store)
    throw new Refusal("not_found", `There is no session ${session}.`, [step("To list the sessions,", "task_list")]);
  return store;
}

export async function runtimeOfSession(engine: Engine, address: SessionAddress): Promise<Runtime> {
  return new Runtime(engine, await locateSession(engine, address));
}
