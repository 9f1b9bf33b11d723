import { rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder, writeAtomically } from "../../../host/files.ts";
import { isLocked } from "../../../host/flock.ts";
import { Git } from "../../../host/git/git.ts";
import { removeWorktree } from "../../../host/git/worktrees.ts";
import { Refusal } from "../../../host/refusal.ts";
import { hasEnded, taskHasEnded } from "../../contract/statuses.ts";
import { requireKnownGate, withLocalSettings } from "../../integration/portable/private-config.ts";
import { mapStrings, withLocalPaths } from "../../integration/portable/scrub.ts";
import { isPortableFile } from "../../integration/portable/snapshot.ts";
import { isFurtherOn, newestSource, restoreBranches } from "../../integration/portable/sources.ts";
import { amend } from "../../model/amend.ts";
import { claimName, reopenTask } from "../../session/names.ts";
import { type Engine, Runtime } from "../../session/runtime.ts";
import { saveWork } from "../../session/worktree/retire.ts";
import { openWorktree } from "../../session/worktree/task-worktree.ts";
import { loadConfig, readConfigFiles } from "../../store/config/load.ts";
import { currentOwner, keepEnvironment, type Owner, ownerOf, takeOwnership } from "../../store/owner.ts";
import { type TaskRecord, tasksOf, type WorkflowRecord } from "../../store/record.ts";
import { type Repo, rememberRepo } from "../../store/repo.ts";
import { WorkflowStore } from "../../store/workflow-store.ts";
import { supervisorFiles } from "../../supervisor/presence.ts";
import { rescueStranded } from "../../supervisor/stranded.ts";
import { checkCanLaunch, workflowEnvironment } from "./create.ts";

/** Its agent stayed behind on the other host. Finished work goes on to the queue; the rest gets a new agent. */
function rehome(task: TaskRecord, isMain: boolean): void {
  task.closed = true;
  task.halt = undefined;
  if (taskHasEnded(task.stage) || task.stage === "merging" || task.stage === "complete") return;
  const { attempts } = task;
  reopenTask(task);
  amend(task, { attempts, closed: !isMain });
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
    const session = claimName(runtime, panes, phase);
    if (phase) runtime.bus.moveInbox(task.session, session);
    task.session = session;
    rehome(task, !phase);
  }
  amend(record, { halt: undefined, started_at: new Date().toISOString() });
}

/** Saves what the last owner's agents left, wherever this host can see their worktrees. */
async function saveWorktreesOf(store: WorkflowStore, { worktrees }: Owner): Promise<void> {
  const env = await workflowEnvironment(store.repo);
  const git = new Git(store.repo.root, env);
  for (const { session } of tasksOf(store.read())) {
    const path = join(worktrees, session);
    const open = openWorktree({ store, git, worktreeOf: () => path }, session);
    if (open) await saveWork({ store, git }, session, open);
    await removeWorktree(git, path);
  }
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
  checkCanLaunch(store.read().config, engine.env);
  await rescueStranded(engine, store);
  if (owner) await saveWorktreesOf(store, owner);
  const record = store.read();
  await settleIn(engine, store, record);
  store.log({ type: "resumed", detail: `Taken over from ${owner?.host}.` });
  store.update((stored) => amend(stored, record));
}

/** Makes the live store from the newest snapshot that this clone can see, unless the one that is here is as far on. */
export async function importWorkflow(engine: Engine, repo: Repo, id: string): Promise<WorkflowStore> {
  const store = new WorkflowStore(repo, id);
  const git = new Git(repo.root, repo.env);
  const source = await newestSource(repo, git, id);
  if (store.exists() && !(source && isFurtherOn(source.record, store.read()))) return store;
  if (!source) {
    throw new Refusal(
      "not_found",
      `There is no record of workflow ${id} in ${repo.root}. Push its checkpoint branch, then fetch it here.`,
    );
  }
  if (store.isActive()) {
    throw new Refusal(
      "conflict",
      `Workflow ${id} is running here, but has got further on another host. To take that up, run workflow-cancel, then resume again.`,
    );
  }
  const { record } = source;
  const local = loadConfig(repo);
  const frozen = mapStrings(record.config, withLocalPaths({ store, owner: currentOwner(repo), env: repo.env }));
  // What agents may do on this host is this host's to say.
  record.config = {
    ...withLocalSettings(frozen, local),
    notify: local.notify,
    max_agents: local.max_agents,
    agent: readConfigFiles(repo).some((file) => file?.agent) ? local.agent : frozen.agent,
  };
  if (!hasEnded(record.status)) {
    requireKnownGate(record.config);
    checkCanLaunch(record.config, repo.env);
  }

  await restoreBranches(git, source);
  rmSync(store.localPath("cursors"), { recursive: true, force: true });
  for (const [name, text] of source.files) if (isPortableFile(name)) writeAtomically(store.path(name), text);
  await settleIn(engine, store, record);
  store.log({ type: "resumed", detail: source.checkpoint });
  store.create(record);
  return store;
}
