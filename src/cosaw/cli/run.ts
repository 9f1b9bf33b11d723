import { statSync } from "node:fs";
import type { Caller } from "../../engine/commands/handler.ts";
import { startGoal, submitPlan } from "../../engine/commands/starting.ts";
import { checkCanLaunch, defaultTarget } from "../../engine/commands/workflow/create.ts";
import { follow, progressOf } from "../../engine/commands/workflow/wait.ts";
import type { InputOf } from "../../engine/contract/commands/index.ts";
import { checkSize } from "../../engine/contract/fields.ts";
import type { Plan } from "../../engine/contract/plan.ts";
import { parsePlan } from "../../engine/contract/plan.ts";
import { reworded } from "../../engine/contract/remedies.ts";
import type { Workflow } from "../../engine/contract/shapes.ts";
import { shellSurface, typedProgram } from "../../engine/contract/surfaces.ts";
import { DRIVER, trustsAgents } from "../../engine/drivers/index.ts";
import { targetTip } from "../../engine/integration/landing/upstream.ts";
import { DEFAULT_CONFIG, describeCommands, overlay } from "../../engine/model/config.ts";
import { startablePhases } from "../../engine/model/phases.ts";
import { isOpen, standingOf } from "../../engine/model/task.ts";
import type { WorkflowRecord } from "../../engine/model/workflow.ts";
import { isHeld, isSupervised, statusOf, tasksOf } from "../../engine/model/workflow.ts";
import { hasRepoConfig, loadConfigFor } from "../../engine/store/config/load.ts";
import type { Proposal } from "../../engine/store/config/propose.ts";
import { openRepo } from "../../engine/store/repo.ts";
import { WorkflowStore } from "../../engine/store/workflow-store.ts";
import { type Current, viewWorkflow } from "../../engine/supervisor/views.ts";
import { readText } from "../../host/files.ts";
import { Git } from "../../host/git/git.ts";
import { Refusal } from "../../host/refusal.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import { askAboutGate, provenGate } from "./first-gate.ts";
import { printable } from "./progress.ts";
import { agrees, say } from "./terminal.ts";

export type RunInput = Partial<InputOf<"workflow_start">> & { plan?: string; detach?: boolean; gate?: boolean };

function stateTerms({ target, config, options }: Pick<WorkflowRecord, "target" | "config" | "options">): void {
  const ways = {
    merge: "moves once every phase has merged",
    branch: "stays; the run ends at a gated branch",
    pr: "gets a pull request",
  };
  const skips =
    config.agent.permission_mode === "bypassPermissions" ? " (agents run any command as you, without asking)" : "";
  say(`Target:       ${printable(target)} (${ways[options.land ? config.land : "branch"]})`);
  say(`Gate:         ${printable(describeCommands(config.gate)) || "none, so merges are ungated"}`);
  say(`Permissions:  ${config.agent.permission_mode}${skips}`);
}

async function readPlan(path: string): Promise<Plan> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal("invalid", `${path} is a folder, and --plan takes a file. Nothing was started.`);
  }
  const text = path === "-" ? await Bun.stdin.text() : readText(path);
  if (text === undefined) throw new Refusal("not_found", `There is no plan file ${path}. Nothing was started.`);
  return parsePlan(text, path);
}

/** Whether anything can still move on by itself. */
function isMoving(record: WorkflowRecord): boolean {
  const open = tasksOf(record).filter(
    (task) => isOpen(task) && !(task.role === "main" && standingOf(task).status === "idle"),
  );
  const hasRoom = open.length < Math.min(record.config.max_parallel, record.config.max_agents ?? Infinity);
  const mayLaunch = isSupervised(record) && hasRoom && startablePhases(record).length > 0;
  return mayLaunch || open.some((task) => standingOf(task).status !== "needs_input");
}

/** On a terminal someone may answer, so it waits. Elsewhere it returns once only a person can move things on. */
function isOver({ record }: Current): boolean {
  return (
    record.state.is === "ended" || (statusOf(record) === "needs_input" && !isMoving(record) && !process.stderr.isTTY)
  );
}

/** Follows a workflow to its end. Ctrl-C leaves it running. */
async function watch(caller: Caller, store: WorkflowStore): Promise<Workflow> {
  const shown = (current: Current): Workflow => reworded(viewWorkflow(current), shellSurface(caller.env));
  const detached = new AbortController();
  const detach = (): void => detached.abort();
  process.once("SIGINT", detach);
  try {
    return shown(await follow(caller, store, isOver, { signal: detached.signal, onUpdate: progressOf(caller) }));
  } catch (error) {
    if (!detached.signal.aborted) throw error;
    const program = typedProgram(caller.env);
    const how = `Watch it:   ${program} workflow-wait ${store.id}\nCancel it:  ${program} workflow-cancel ${store.id}`;
    throw new FailedWith(shown({ store, record: store.read() }), `\nDetached. The workflow is still running.\n${how}`);
  } finally {
    process.off("SIGINT", detach);
  }
}

export async function runGoal(
  { prompt, plan: planPath, detach, plan_only, gate = true, ...options }: RunInput,
  caller: Caller,
): Promise<Workflow> {
  if ((prompt === undefined) === (planPath === undefined) || (planPath && plan_only)) {
    throw new Refusal(
      "invalid",
      'Give either a goal, as in run "add rate limiting", or a plan, as in run --plan plan.yaml.',
    );
  }
  const plan = planPath === undefined ? undefined : await readPlan(planPath);
  checkSize("prompt", prompt ?? "");
  const repo = await openRepo(options.repo, caller.env);
  const target = options.target || (await defaultTarget(repo));
  // Bad input gets its one line before anything is asked or stated.
  const found = await loadConfigFor(repo, target);
  const base = await targetTip(new Git(repo.root, repo.env), { target, config: found });
  checkCanLaunch(found, caller.env);
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const isRetry = options.id !== undefined && new WorkflowStore(repo, options.id).exists();
  let proposal: Proposal | undefined;
  if (gate && !isRetry && found.gate.length === 0 && !(await hasRepoConfig(repo, target))) {
    if (canAsk) await askAboutGate(repo, found);
    else if (!plan_only) proposal = await provenGate(repo, found, base);
  }
  if (canAsk && !options.trust && !trustsAgents(repo)) {
    options.trust = await agrees(`Trust ${printable(repo.root)} in ${DRIVER.name}, so that agents can start?`);
  }
  const terms = await loadConfigFor(repo, target, overlay(DEFAULT_CONFIG, proposal ?? {}));
  stateTerms({ target, config: terms, options: { land: options.land ?? true } });

  const started = await (plan
    ? submitPlan(caller, plan, { ...options, proposal })
    : startGoal(caller, { ...options, proposal, prompt: prompt ?? "", plan_only }));
  if (detach) return reworded(started, shellSurface(caller.env));
  const store = new WorkflowStore(repo, started.id);
  const workflow = await watch(caller, store);
  const kind = workflow.need?.kind;
  const isReadyAsAsked = kind === "plan" || kind === "pull_request" || (kind === "review" && isHeld(store.read()));
  if (workflow.status === "merged" || (workflow.status === "ready" && isReadyAsAsked)) return workflow;
  throw new FailedWith(
    workflow,
    `Workflow ${workflow.id} is ${workflow.status}. ${process.stderr.isTTY ? "" : printable(workflow.reason ?? "")}`.trim(),
  );
}
