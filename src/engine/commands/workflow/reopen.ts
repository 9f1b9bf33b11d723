import { Git } from "../../../host/git/git.ts";
import { branchTip, setBranch } from "../../../host/git/refs.ts";
import { Refusal } from "../../../host/refusal.ts";
import { probeSandbox } from "../../../host/sandbox/bubblewrap.ts";
import { step } from "../../contract/remedies.ts";
import { targetTip } from "../../integration/destinations/upstream.ts";
import { requireKnownGate } from "../../integration/portable/private-config.ts";
import { integrationBranch } from "../../model/branches.ts";
import { withOptions } from "../../model/config.ts";
import { isOpen } from "../../model/task.ts";
import { tasksOf } from "../../model/workflow.ts";
import { type Engine, Runtime } from "../../session/runtime.ts";
import { loadConfigFor, requireSandboxIfDemanded } from "../../store/config/load.ts";
import { environmentOf, keepEnvironment, requireOwner, takeOwnership } from "../../store/owner.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";
import { checkCanLaunch, workflowEnvironment } from "./create.ts";
import { followToRest } from "./wait.ts";

export interface Reopening {
  /** A person's explicit retry: read the config and the environment again. */
  refresh?: boolean;
  launches?: boolean;
}

/** Readies a workflow for more work, whether it is running, has ended, or has never started. */
export async function prepareToContinue(
  engine: Engine,
  store: WorkflowStore,
  { refresh, launches }: Reopening,
): Promise<Runtime> {
  store.requireLive();
  if (store.isActive()) requireOwner(store);
  if (store.read().state.is === "ending") await followToRest(engine, store);
  const { repo } = store;
  const record = store.read();
  // An agent's retry is not a person's: it must not be able to loosen the gate, or pass on its own environment.
  const rereads = refresh && !engine.env.COSAW_SESSION;
  // Until an agent has started, how agents start may still be put right.
  const current =
    rereads || tasksOf(record).length === 0 ? await loadConfigFor(repo, record.target, record.config) : record.config;
  const config = rereads
    ? withOptions(current, record.options)
    : { ...record.config, agent: current.agent, agents: current.agents, roles: current.roles };
  const kept = rereads || !store.isActive() ? undefined : environmentOf(store);
  const env = kept ?? (await workflowEnvironment(repo));
  requireKnownGate(config);
  requireSandboxIfDemanded(config, repo.env);
  if (store.isActive() && tasksOf(record).some(isOpen) && !config.sandbox !== !record.config.sandbox) {
    const problem = `The config now has the sandbox ${config.sandbox ? "on" : "off"}, which cannot change while agents are open`;
    throw new Refusal("conflict", `${problem}. Nothing was changed.`, [
      step("To go on that way, first", "workflow_cancel", store.id),
      "Then try again.",
    ]);
  }
  if (launches) await checkCanLaunch({ ...record, config }, env);
  else if (config.sandbox) await probeSandbox(env);

  if (!store.isActive()) takeOwnership(store);
  const git = new Git(repo.root, env);
  const branch = integrationBranch(store.id);
  // It is deleted once it has landed, and further work starts from the target.
  const restart = (await branchTip(git, branch)) ? undefined : await targetTip(git, record);
  if (restart) await setBranch(git, branch, restart);
  keepEnvironment(store, env);
  store.apply({ type: "reconfigured", config, restart });
  return new Runtime(engine, store);
}
