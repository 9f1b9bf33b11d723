import { isLocked } from "../../host/flock.ts";
import { Git } from "../../host/git/git.ts";
import { Refusal } from "../../host/refusal.ts";
import { dismiss } from "../contract/attention.ts";
import { step } from "../contract/remedies.ts";
import type { Workflow } from "../contract/shapes.ts";
import { grantTrust } from "../drivers/index.ts";
import { catchUp } from "../integration/catch-up.ts";
import { remoteOf } from "../integration/destinations/upstream.ts";
import { describeOutcome } from "../integration/outcome.ts";
import { writeCheckpoint } from "../integration/portable/checkpoint.ts";
import { checkpointBranch, integrationBranch } from "../model/branches.ts";
import { describeCommands } from "../model/config.ts";
import { allSettled, isMerged } from "../model/phases.ts";
import { reviewsOf } from "../model/review.ts";
import { holdOf, isLost, isOver, standingOf } from "../model/task.ts";
import type { Event } from "../model/transition.ts";
import type { Outcome, WorkflowRecord } from "../model/workflow.ts";
import { currentPhases, isHeld, isPlanOnly, isUndo, needsSupervisor, statusOf } from "../model/workflow.ts";
import { Runtime } from "../session/runtime.ts";
import { environmentOf, localOwner, ownerOf, requireOwner } from "../store/owner.ts";
import { WorkflowStore } from "../store/workflow-store.ts";
import { reportUp } from "../supervisor/announce.ts";
import { supervisorFiles } from "../supervisor/presence.ts";
import { type Current, readCurrent, viewReport, viewWorkflow } from "../supervisor/views.ts";
import type { Caller, Handlers } from "./handler.ts";
import { changeBudget, letGoOn } from "./scheduling.ts";
import { handToSupervisor } from "./starting.ts";
import { workflowEnvironment } from "./workflow/create.ts";
import { locateRepo, locateWorkflow, requireWorkflowId } from "./workflow/locate.ts";
import { prepareToContinue } from "./workflow/reopen.ts";
import { adoptWorkflow, importWorkflow } from "./workflow/resume.ts";
import { retryTask } from "./workflow/retry.ts";
import { follow, followToRest, progressOf, type WaitOptions } from "./workflow/wait.ts";

export async function awaitOutcome(caller: Caller, store: WorkflowStore, options: WaitOptions): Promise<Workflow> {
  const hasStopped = ({ record }: Current): boolean =>
    record.state.is === "ended" || statusOf(record) === "needs_input";
  return viewWorkflow(await follow(caller, store, hasStopped, { ...options, onUpdate: progressOf(caller) }));
}

/** What `workflow-run` and `workflow-resume` retry: whatever ended without merging, or waits for a person's fix. */
function stuckSessions(record: WorkflowRecord): string[] {
  const planIsMissing = currentPhases(record).length === 0;
  const tasks = [planIsMissing ? record.main : undefined, ...currentPhases(record).map(({ task }) => task)];
  const stuck = tasks.filter((task) => task && (holdOf(task) || isLost(task)));
  const heldReviewers = reviewsOf(record)
    .map(({ task }) => task)
    .filter(holdOf);
  return [...stuck, ...heldReviewers].flatMap((task) => task?.session ?? []);
}

async function release(caller: Caller, store: WorkflowStore): Promise<Workflow> {
  const before = store.read();
  const status = statusOf(before);
  if (status === "merged") return handToSupervisor(caller, store);
  // A main session's call only says that its plan is whole. That runs once a person has lifted the pause.
  const isPlannersCall = caller.env.COSAW_SESSION !== undefined && before.state.is === "planning";
  if ((before.pause || before.backlog) && !isPlannersCall) {
    await letGoOn(caller, store);
    return handToSupervisor(caller, store);
  }
  if (isUndo(before)) {
    await prepareToContinue(caller, store, { refresh: true });
    store.apply({ type: "landing_requested" });
    return handToSupervisor(caller, store);
  }
  if (currentPhases(before).length === 0 && stuckSessions(before).length === 0) {
    throw new Refusal("conflict", `Workflow ${store.id} has no phases to run.`, [
      step("To add one,", "phase_add", store.id),
    ]);
  }
  if (isPlanOnly(before) && caller.env.COSAW_SESSION) {
    throw new Refusal("conflict", "This workflow only plans: the person will review the phases first. End your turn.");
  }
  const isRetry =
    status === "failed" || status === "cancelled" || before.state.is === "halted" || stuckSessions(before).length > 0;
  const runtime = await prepareToContinue(caller, store, { refresh: isRetry, launches: true });
  if (isRetry) await catchUp(runtime);
  const stuck = stuckSessions(store.read());
  // Waiting tasks hold the workflow open, so it cannot fail again between one retry and the next.
  for (const session of stuck) await retryTask(runtime, session);
  store.apply({ type: "run_began" });
  return handToSupervisor(caller, store);
}

function checkCanLand(record: WorkflowRecord): void {
  if (record.pause) {
    throw new Refusal("conflict", `Workflow ${record.id} is paused. Nothing was landed.`, [
      step("To continue,", "workflow_run", record.id),
    ]);
  }
  const open = currentPhases(record).filter(({ task }) => !task || !isOver(task));
  if (!allSettled(record)) {
    const names = open.map(({ phase, task }) => `${phase} (${task ? standingOf(task).status : "pending"})`).join(", ");
    throw new Refusal("conflict", `Workflow ${record.id} has unmerged phases: ${names}. Nothing was landed.`, [
      "Merge or close them first.",
      step("To have the supervisor finish them,", "workflow_run", record.id),
    ]);
  }
  if (!record.phases.some(isMerged) && !isUndo(record)) {
    throw new Refusal("conflict", `No phase of ${record.id} has merged, so there is nothing to land.`);
  }
}

/** An agent may ask only for a landing that would have come by itself. The rest is for a person to decide. */
function checkAgentMayLand(record: WorkflowRecord): void {
  const isPartial = !currentPhases(record).every(isMerged);
  const wasRewritten = record.state.is === "ended" && record.state.outcome.need === "rewritten";
  if (!isHeld(record) && !isPartial && !wasRewritten && !record.objection) return;
  const why = isHeld(record) ? "waits for a person's review" : "cannot land as it was planned, so a person must decide";
  throw new Refusal("conflict", `Workflow ${record.id} ${why}. Nothing was landed. End your turn.`);
}

type Names =
  | "workflow_run"
  | "workflow_wait"
  | "workflow_land"
  | "workflow_cancel"
  | "workflow_dismiss"
  | "workflow_checkpoint"
  | "workflow_resume"
  | "workflow_report";

export const steeringHandlers: Handlers<Names> = {
  async workflow_run(input, caller) {
    const store = await locateWorkflow(caller, input);
    if (input.budget !== undefined) changeBudget(caller, store, input.budget);
    return release(caller, store);
  },

  async workflow_wait(input, caller, { signal }) {
    return awaitOutcome(caller, await locateWorkflow(caller, input), { ...input, signal });
  },

  async workflow_land(input, caller, { signal }) {
    const store = await locateWorkflow(caller, input);
    if (statusOf(store.read()) === "merged") return handToSupervisor(caller, store);
    checkCanLand(store.read());
    if (caller.env.COSAW_SESSION) checkAgentMayLand(store.read());
    await prepareToContinue(caller, store, { refresh: store.read().state.is === "halted" });
    store.apply({ type: "landing_requested" });
    return awaitOutcome(caller, store, { ...input, signal });
  },

  async workflow_cancel(input, caller) {
    const store = await locateWorkflow(caller, input);
    const owner = ownerOf(store);
    if (store.isActive() && owner && !isLocked(supervisorFiles(store.repo, owner).lock)) requireOwner(store);
    const outcome: Outcome = { status: "cancelled", reason: "It was cancelled." };
    const described = await describeOutcome(new Git(store.repo.root, caller.env), store.read(), outcome);
    store.apply((record) => {
      const began: Event = { type: "ending_began", outcome };
      // With no session to close, it needs no supervisor in order to end.
      return needsSupervisor(record) ? began : [began, { type: "ended", outcome: described }];
    });
    return viewWorkflow(await followToRest(caller, store));
  },

  async workflow_dismiss(input, caller) {
    const store = await locateWorkflow(caller, input);
    const workflow = viewWorkflow(await readCurrent(caller, store));
    dismiss(store.repo.home, workflow);
    return workflow;
  },

  async workflow_checkpoint(input, caller) {
    const store = await locateWorkflow(caller, input);
    if (statusOf(store.read()) === "merged") {
      throw new Refusal("conflict", `Workflow ${store.id} has landed, so it needs no checkpoint.`);
    }
    const env = environmentOf(store) ?? (await workflowEnvironment(store.repo));
    const runtime = new Runtime({ ...caller, env }, store);
    await writeCheckpoint(runtime);
    const branches = [checkpointBranch(store.id), integrationBranch(store.id)];
    const push = describeCommands([["git", "push", await remoteOf(runtime.git, store.read().target), ...branches]]);
    return { ...viewWorkflow(await readCurrent(caller, store)), branches, push };
  },

  async workflow_resume(input, caller) {
    const repo = await locateRepo(caller, input.repo);
    const id = requireWorkflowId(caller, input);
    const live = new WorkflowStore(repo, id);
    if (live.exists() && live.isActive() && !localOwner(live)) await adoptWorkflow(caller, live);
    if (input.trust) await grantTrust(repo);
    const store = await importWorkflow(caller, repo, id);
    const record = store.read();
    const goesOnAsItIs = statusOf(record) === "ready" || record.state.is === "planning";
    return goesOnAsItIs ? handToSupervisor(caller, store) : release(caller, store);
  },

  async workflow_report(input, caller) {
    const store = await locateWorkflow(caller, input);
    return reportUp(store.repo.home, caller.env, viewReport(await readCurrent(caller, store)));
  },
};
