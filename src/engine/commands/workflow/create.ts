import { acquireLock } from "../../../host/flock.ts";
import { identityFallback } from "../../../host/git/commits.ts";
import { Git, withoutGitLocation } from "../../../host/git/git.ts";
import { branchTip, currentBranch, deleteBranch } from "../../../host/git/refs.ts";
import type { Environment } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import { probeSandbox } from "../../../host/sandbox/bubblewrap.ts";
import { type LaunchOptions, launchOptionsIn } from "../../contract/launch-options.ts";
import { newId } from "../../contract/names.ts";
import { DRIVER } from "../../drivers/index.ts";
import { targetTip } from "../../integration/destinations/upstream.ts";
import type { Staffing } from "../../model/agents.ts";
import { integrationBranch } from "../../model/branches.ts";
import { DEFAULT_CONFIG, overlay, withOptions } from "../../model/config.ts";
import { type Event, transition } from "../../model/transition.ts";
import type { PhaseRecord, WorkflowRecord } from "../../model/workflow.ts";
import { STARTED_IN } from "../../session/environment/environment.ts";
import { now } from "../../store/clock.ts";
import { loadConfigFor } from "../../store/config/load.ts";
import type { Proposal } from "../../store/config/propose.ts";
import { keepEnvironment, takeOwnership } from "../../store/owner.ts";
import { type Repo, rememberRepo } from "../../store/repo.ts";
import { WorkflowStore } from "../../store/workflow-store.ts";
import { type Choice, checkAgents, standingChoices } from "./staffing.ts";

/** They describe the caller's own place, or are the orchestrator's secrets. None is any agent's business. */
const CALLER_VARIABLES =
  /^(TMUX|TMUX_PANE|PWD|OLDPWD|_|COSAW_(MARK|SESSION|REPO|TOKEN|NATS_\w+|SLOT|PORT_BASE|WORKFLOW_ID))$/;

/** Refuses, before anything is made, a launch that could only fail. */
export async function checkCanLaunch(
  staffing: Staffing & { phases?: readonly (Choice & Partial<Pick<PhaseRecord, "task" | "dropped">>)[] },
  env: Environment,
): Promise<void> {
  const { config, phases = [] } = staffing;
  if (!Bun.which("tmux", { PATH: env.PATH })) {
    throw new Refusal("unavailable", "tmux was not found, and agents run in it.", [
      "Install it (apt install tmux, or brew install tmux).",
    ]);
  }
  checkAgents(
    staffing,
    [
      ...standingChoices(config),
      ...phases.filter((phase) => phase.task?.state.is !== "merged" && phase.dropped === undefined),
    ],
    env,
  );
  if (config.sandbox) await probeSandbox(env);
}

/** The caller's environment, as the workflow keeps it. `environmentFor` fits it to each worktree. */
export async function workflowEnvironment(repo: Repo): Promise<Environment> {
  const inherited = Object.entries(withoutGitLocation(DRIVER.installation.withoutParentSession(repo.env)));
  const env = Object.fromEntries(inherited.filter(([name]) => !CALLER_VARIABLES.test(name)));
  return { ...env, [STARTED_IN]: repo.checkout, ...(await identityFallback(new Git(repo.root, env))) };
}

const OUR_BRANCH = /^cosaw\/[^/]+\/(integration$|checkpoint$|main$|task\/|review\/)/;

export async function defaultTarget(repo: Repo): Promise<string> {
  for (const folder of new Set([repo.checkout, repo.root])) {
    const branch = await currentBranch(new Git(folder, repo.env));
    if (branch && !OUR_BRANCH.test(branch)) return branch;
  }
  throw new Refusal("invalid", `No branch is checked out in ${repo.checkout}.`, [
    "Switch to one.",
    { opening: "Or name the target with", act: { option: "target" } },
  ]);
}

export interface Creation extends LaunchOptions {
  purpose: string;
  id?: string;
  /** It is about to launch agents, so it is refused now if they could not start. */
  launches?: boolean;
  /** Those that it begins with, for the agents that they name. */
  phases?: readonly Choice[];
  /** Stands in for the repo's config file, if it has none. */
  proposal?: Proposal;
  origin?: Pick<WorkflowRecord, "undoes" | "issue_url">;
  /** Writes the new workflow's documents, and returns its first events, before anything can see it. */
  prepare?(record: WorkflowRecord, store: WorkflowStore): Event[] | Promise<Event[]>;
}

/** Freezes the config and the target into a new workflow. With an id that exists, returns that workflow. */
export async function createWorkflow(repo: Repo, creation: Creation): Promise<WorkflowStore> {
  const store = new WorkflowStore(repo, creation.id ?? newId(creation.purpose, "workflow"));
  if (store.exists()) return store;
  const git = new Git(repo.root, repo.env);
  const { target: named, land = true, ...options } = launchOptionsIn(creation);
  const [target, env] = await Promise.all([
    named || defaultTarget(repo),
    creation.launches ? workflowEnvironment(repo) : undefined,
  ]);
  const config = withOptions(
    await loadConfigFor(repo, target, overlay(DEFAULT_CONFIG, creation.proposal ?? {})),
    options,
  );
  const [base] = await Promise.all([
    targetTip(git, { target, config }),
    creation.launches
      ? checkCanLaunch({ config, options, phases: creation.phases }, repo.env)
      : config.sandbox && probeSandbox(repo.env),
  ]);

  using _lock = await acquireLock(store.localPath("create.lock"));
  if (store.exists()) return store;
  const at = now();
  const record: WorkflowRecord = {
    id: store.id,
    purpose: creation.purpose,
    ...creation.origin,
    state: { is: "by_hand" },
    target,
    base,
    config,
    options: { ...options, land },
    iteration: 1,
    created_at: at,
    updated_at: at,
    phases: [],
  };
  let events: Event[];
  try {
    await git.run(["branch", "--no-track", "--force", integrationBranch(store.id), base]);
    takeOwnership(store);
    if (env) keepEnvironment(store, env);
    events = (await creation.prepare?.(record, store)) ?? [];
  } catch (error) {
    await discardWorkflow(store);
    if (!(await branchTip(git, "cosaw"))) throw error;
    throw new Refusal(
      "conflict",
      "A branch named cosaw keeps git from making any under cosaw/. Rename it: git branch -m cosaw try-cosaw",
    );
  }
  rememberRepo(repo);
  store.create(events.reduce((before, event) => transition(before, event, at), record));
  return store;
}

/** Only for a workflow in which no work has been done. */
export async function discardWorkflow(store: WorkflowStore): Promise<void> {
  store.remove();
  await deleteBranch(new Git(store.repo.root, store.repo.env), integrationBranch(store.id));
}
