import { rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder, writeAtomically } from "../../../host/files.ts";
import { isLocked } from "../../../host/flock.ts";
import { Git } from "../../../host/git/git.ts";
import { Refusal } from "../../../host/refusal.ts";
import { step } from "../../contract/remedies.ts";
import { requireKnownGate, withLocalSettings } from "../../integration/portable/private-config.ts";
import { mapStrings, withLocalPaths } from "../../integration/portable/scrub.ts";
import { isPortableFile } from "../../integration/portable/snapshot.ts";
import { isFurtherOn, newestSource, restoreBranches } from "../../integration/portable/sources.ts";
import { NO_EXCEPTIONS } from "../../model/config.ts";
import { type Event, transition } from "../../model/transition.ts";
import type { WorkflowRecord } from "../../model/workflow.ts";
import { phaseOf, reviewNumber, tasksOf } from "../../model/workflow.ts";
import { claimName, claimReviewerName } from "../../session/names.ts";
import { type Engine, Runtime } from "../../session/runtime.ts";
import { checkoutAt } from "../../session/worktree/checkout.ts";
import { saveWork } from "../../session/worktree/retire.ts";
import { openWorktree, recoverBranch } from "../../session/worktree/task-worktree.ts";
import { now } from "../../store/clock.ts";
import { loadConfig, readConfigFiles, requireSandboxIfDemanded } from "../../store/config/load.ts";
import { cosawProgram, currentOwner, keepEnvironment, type Owner, ownerOf, takeOwnership } from "../../store/owner.ts";
import { type Repo, rememberRepo } from "../../store/repo.ts";
import { WorkflowStore } from "../../store/workflow-store.ts";
import { supervisorFiles } from "../../supervisor/presence.ts";
import { rescueStranded } from "../../supervisor/stranded.ts";
import { checkCanLaunch, workflowEnvironment } from "./create.ts";

/** Makes this host the owner, and gives each session a name here. */
async function settleIn(engine: Engine, store: WorkflowStore, record: WorkflowRecord): Promise<Event> {
  takeOwnership(store);
  if (record.state.is !== "ended") keepEnvironment(store, await workflowEnvironment(store.repo));
  rememberRepo(store.repo);
  const runtime = new Runtime(engine, store);
  // These were for conversations that are over.
  for (const inbox of listFolder(store.path("bus", "inbox"))) runtime.bus.take(inbox.replace(/\.jsonl$/, ""));
  const panes = await runtime.tmux.listPanes();
  const sessions: Record<string, string> = {};
  for (const { session, role } of tasksOf(record)) {
    const phase = phaseOf(record, session);
    runtime.bus.register(session, undefined);
    sessions[session] =
      role === "reviewer"
        ? claimReviewerName(runtime, panes, reviewNumber(record, session))
        : claimName(runtime, panes, phase);
    if (phase) runtime.bus.moveInbox(session, sessions[session]);
  }
  return { type: "moved_here", sessions };
}

/** Saves what the last owner's agents left, wherever this host can see their worktrees. */
async function saveWorktreesOf(store: WorkflowStore, { worktrees }: Owner): Promise<void> {
  const env = await workflowEnvironment(store.repo);
  const git = new Git(store.repo.root, env);
  const record = store.read();
  const site = { repo: store.repo, env, config: record.config, target: record.target, program: cosawProgram(env) };
  for (const { session } of tasksOf(record)) {
    const path = join(worktrees, session);
    const checkout = checkoutAt({ ...site, path });
    const open = openWorktree({ store, checkoutOf: () => checkout, worktreeOf: () => path }, session);
    if (open) await saveWork({ store, git, checkoutOf: () => checkout }, session, open);
    else await recoverBranch({ store, git, checkoutOf: () => checkout }, session);
    await checkout.remove();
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
  await checkCanLaunch(store.read(), engine.env);
  requireSandboxIfDemanded(store.read().config, engine.env);
  await rescueStranded(engine, store);
  if (owner) await saveWorktreesOf(store, owner);
  const moved = await settleIn(engine, store, store.read());
  store.log({ type: "resumed", detail: `Taken over from ${owner?.host}.` });
  store.apply(moved);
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
    throw new Refusal("conflict", `Workflow ${id} is running here, but has got further on another host.`, [
      step("To go on from there, first", "workflow_cancel", id),
      "Then resume it again.",
    ]);
  }
  const local = loadConfig(repo);
  const frozen = mapStrings(source.record.config, withLocalPaths({ store, owner: currentOwner(repo), env: repo.env }));
  // What agents may do on this host is this host's to say.
  const config = {
    ...withLocalSettings(frozen, local),
    notify: local.notify,
    sandbox: local.sandbox ?? (frozen.sandbox && NO_EXCEPTIONS),
    max_agents: local.max_agents,
    agent: readConfigFiles(repo).some((file) => file?.agent) ? local.agent : frozen.agent,
    agents: (frozen.agents || local.agents) && { ...frozen.agents, ...local.agents },
    roles: local.roles ?? frozen.roles,
  };
  const record = transition(source.record, { type: "reconfigured", config }, now());
  if (record.state.is !== "ended") {
    requireKnownGate(record.config);
    await checkCanLaunch(record, repo.env);
  }

  await restoreBranches(git, source);
  rmSync(store.localPath("cursors"), { recursive: true, force: true });
  for (const [name, text] of source.files) if (isPortableFile(name)) writeAtomically(store.path(name), text);
  const moved = await settleIn(engine, store, record);
  store.log({ type: "resumed", detail: source.checkpoint });
  store.create(transition(record, moved, now()));
  return store;
}
