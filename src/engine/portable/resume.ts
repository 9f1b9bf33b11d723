import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { listFiles, listFolder, writeAtomically } from "../../host/files.ts";
import { isLocked } from "../../host/flock.ts";
import { Git } from "../../host/git/git.ts";
import {
  branchTip,
  fastForward,
  isAncestor,
  listRefs,
  resolveCommit,
  setBranch,
} from "../../host/git/refs.ts";
import { readFolder } from "../../host/git/trees.ts";
import { listWorktrees, removeWorktree } from "../../host/git/worktrees.ts";
import { Refusal } from "../../host/refusal.ts";
import { loadConfig, readConfigFiles } from "../config/load.ts";
import { hasEnded, taskHasEnded } from "../contract/statuses.ts";
import { type Engine, Runtime } from "../runtime.ts";
import { currentOwner, keepEnvironment, ownerOf, takeOwnership } from "../store/owner.ts";
import {
  branchOf,
  checkpointBranch,
  integrationBranch,
  type TaskRecord,
  tasksOf,
  type WorkflowRecord,
} from "../store/record.ts";
import { type Repo, rememberRepo } from "../store/repo.ts";
import { parseRecord, RECORD_FILE, WorkflowStore } from "../store/workflow-store.ts";
import { supervisorFiles } from "../supervisor/presence.ts";
import { checkCanLaunch, workflowEnvironment } from "../workflow/create.ts";
import { claimName, reopenTask } from "../workflow/start-task.ts";
import { commitUnfinished } from "../worktree/save.ts";
import { mapStrings, withLocalPaths } from "./scrub.ts";
import { checkNames, isPortableFile, snapshotFolder } from "./snapshot.ts";

interface Source {
  files: Map<string, string>;
  record: WorkflowRecord;
  /** The checkpoint commit that it came from, if any. */
  checkpoint?: string;
}

/** A branch's tips, here and among the remote-tracking branches, newest first. */
async function tipsOf(git: Git, branch: string): Promise<string[]> {
  const refs = await listRefs(git, `refs/heads/${branch}`, `refs/remotes/*/${branch}`);
  return (await Promise.all(refs.map((ref) => resolveCommit(git, ref)))).filter((tip) => tip !== undefined);
}

function sourceOf(files: Map<string, string>, id: string, checkpoint?: string): Source[] {
  const text = files.get(RECORD_FILE);
  if (text === undefined) return [];
  const record = parseRecord(text, `The record of ${id}`);
  checkNames(record, id);
  return [{ files, record, checkpoint }];
}

async function newestSource(repo: Repo, git: Git, id: string): Promise<Source> {
  const sources: Source[] = [];
  const read = (commit: string): Promise<Map<string, string>> =>
    readFolder(git, commit, snapshotFolder(id)).catch(() => new Map());
  for (const tip of await tipsOf(git, checkpointBranch(id)))
    sources.push(...sourceOf(await read(tip), id, tip));
  for (const tip of await tipsOf(git, integrationBranch(id))) sources.push(...sourceOf(await read(tip), id));
  const { folder } = new WorkflowStore(repo, id, true);
  const names = listFiles(folder);
  sources.push(
    ...sourceOf(new Map(names.map((name) => [name, readFileSync(join(folder, name), "utf8")])), id),
  );

  const [newest] = sources.toSorted((a, b) => b.record.updated_at.localeCompare(a.record.updated_at));
  if (newest) return newest;
  throw new Refusal(
    "not_found",
    `There is no record of workflow ${id} in ${repo.root}. Push its checkpoint branch, then fetch it here.`,
  );
}

/** Never backwards: a branch that is already here may hold more than the record knows of. */
async function restoreBranch(git: Git, branch: string, candidates: (string | undefined)[]): Promise<void> {
  for (const commit of candidates) {
    if (!commit || !(await resolveCommit(git, commit))) continue;
    const tip = await branchTip(git, branch);
    if (!tip) await setBranch(git, branch, commit);
    else if (await isAncestor(git, tip, commit)) await fastForward(git, branch, commit);
  }
}

async function restoreBranches(git: Git, { record, checkpoint }: Source): Promise<void> {
  const { id, target } = record;
  if (!(await branchTip(git, target)))
    await restoreBranch(git, target, (await tipsOf(git, target)).slice(0, 1));
  if (record.status === "merged") return;
  const merged = checkpoint && (await resolveCommit(git, `${checkpoint}^1`));
  await restoreBranch(git, integrationBranch(id), [merged, ...(await tipsOf(git, integrationBranch(id)))]);
  await restoreBranch(git, checkpointBranch(id), [checkpoint]);
  for (const { session, saved, stage } of tasksOf(record)) {
    const branch = branchOf(record, session);
    if (stage !== "merged") await restoreBranch(git, branch, [saved, ...(await tipsOf(git, branch))]);
  }
}

/** Its agent stayed behind on the other host. Finished work goes on to the queue; the rest gets a new agent. */
function rehome(task: TaskRecord, isMain: boolean): void {
  task.closed = true;
  task.halt = undefined;
  if (taskHasEnded(task.stage) || task.stage === "merging" || task.stage === "complete") return;
  const { attempts } = task;
  reopenTask(task);
  Object.assign(task, { attempts, closed: !isMain });
}

async function settleIn(engine: Engine, store: WorkflowStore, record: WorkflowRecord): Promise<void> {
  takeOwnership(store);
  if (!hasEnded(record.status)) keepEnvironment(store, await workflowEnvironment(store.repo));
  rememberRepo(store.repo);
  const runtime = new Runtime(engine, store);
  // These were for conversations that are over.
  for (const inbox of listFolder(store.path("bus", "inbox"))) runtime.bus.take(inbox.replace(/\.jsonl$/, ""));
  const panes = await runtime.tmux.listPanes();
  for (const task of tasksOf(record)) {
    const phase = record.phases.find((each) => each.task === task);
    runtime.bus.register(task.session, undefined);
    task.session = claimName(runtime, panes, phase);
    rehome(task, !phase);
  }
  Object.assign(record, { halt: undefined, started_at: new Date().toISOString() });
}

/** Takes over a live store that this repo shares with an owner that is gone, such as a container that was removed. */
export async function adoptWorkflow(engine: Engine, store: WorkflowStore): Promise<void> {
  const owner = ownerOf(store);
  if (owner && isLocked(supervisorFiles(store.repo, owner).lock)) {
    throw new Refusal(
      "conflict",
      `Workflow ${store.id} is running on ${owner.host}. Cancel it there first; nothing was changed.`,
    );
  }
  const record = store.read();
  checkCanLaunch(record.config, engine.env);
  const git = new Git(store.repo.root, await workflowEnvironment(store.repo));
  const prefix = `cosaw/${store.id}/`;
  for (const { path, branch } of await listWorktrees(git)) {
    if (!branch?.startsWith(prefix) || !owner || !path.startsWith(owner.worktrees)) continue;
    if (existsSync(join(path, ".git")))
      await setBranch(git, branch, await commitUnfinished(git.in(path), branch, []));
    await removeWorktree(git, path);
  }
  await settleIn(engine, store, record);
  store.log({ type: "resumed", detail: `Taken over from ${owner?.host}.` });
  store.update((stored) => Object.assign(stored, record));
}

/** Makes a live store from the newest snapshot that this clone can see. */
export async function importWorkflow(engine: Engine, repo: Repo, id: string): Promise<WorkflowStore> {
  const store = new WorkflowStore(repo, id);
  const git = new Git(repo.root, repo.env);
  const source = await newestSource(repo, git, id);
  const { record } = source;
  const local = loadConfig(repo);
  const frozen = mapStrings(
    record.config,
    withLocalPaths({ store, owner: currentOwner(repo), env: repo.env }),
  );
  // What agents may do on this host is this host's to say.
  record.config = {
    ...frozen,
    notify: local.notify,
    max_agents: local.max_agents,
    agent: readConfigFiles(repo).some(({ agent }) => agent) ? local.agent : frozen.agent,
  };
  if (!hasEnded(record.status)) checkCanLaunch(record.config, repo.env);

  await restoreBranches(git, source);
  for (const [name, text] of source.files) if (isPortableFile(name)) writeAtomically(store.path(name), text);
  await settleIn(engine, store, record);
  store.log({ type: "resumed", detail: source.checkpoint });
  store.create(record);
  return store;
}
