import { messageOf, Refusal } from "../../host/refusal.ts";
import type { InputOf } from "../contract/commands/index.ts";
import { checkSize } from "../contract/fields.ts";
import { type Plan, parsePlan } from "../contract/plan.ts";
import { step } from "../contract/remedies.ts";
import type { Workflow } from "../contract/shapes.ts";
import { grantTrust } from "../drivers/index.ts";
import { catchUp } from "../integration/catch-up.ts";
import { phaseKey } from "../model/branches.ts";
import type { Event } from "../model/transition.ts";
import type { WorkflowRecord } from "../model/workflow.ts";
import { isConcluded, statusOf } from "../model/workflow.ts";
import { feedbackName } from "../session/goal.ts";
import { claimName } from "../session/names.ts";
import { Runtime } from "../session/runtime.ts";
import { openRepo } from "../store/repo.ts";
import { releaseSessionName } from "../store/sessions.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { reviveSupervisors } from "../supervisor/presence.ts";
import { readCurrent, viewWorkflow } from "../supervisor/views.ts";
import type { Caller, Handlers } from "./handler.ts";
import { markDriven } from "./user-session/driven.ts";
import { warnOfSurroundings, warnOfUnseenFiles } from "./workflow/cautions.ts";
import { type Creation, createWorkflow, discardWorkflow } from "./workflow/create.ts";
import { type Goal, type GoalSource, readGoal } from "./workflow/goal-source.ts";
import { locateRepo, locateWorkflow } from "./workflow/locate.ts";
import { newPhase } from "./workflow/new-phase.ts";
import { checkAfter, enqueueWorkflow, notePlace, waitsToBegin } from "./workflow/queue.ts";
import { prepareToContinue } from "./workflow/reopen.ts";
import { importWorkflow } from "./workflow/resume.ts";

const LOGGED_FEEDBACK = 2000;

type LaunchRequest = Omit<InputOf<"workflow_submit">, "plan"> & Pick<Creation, "proposal">;

/** Hands a changed workflow to its supervisor, and returns it as it stands. */
export async function handToSupervisor(caller: Caller, store: WorkflowStore): Promise<Workflow> {
  if (caller.viaTool) markDriven(store);
  await reviveSupervisors(store.repo);
  return viewWorkflow(await readCurrent(caller, store));
}

async function launchWorkflow(
  caller: Caller,
  options: LaunchRequest,
  creation: Pick<Creation, "purpose" | "prepare" | "phases" | "origin"> & { text: string },
): Promise<Workflow> {
  const repo = await locateRepo(caller, options.repo);
  checkAfter(repo, options);
  let isNew = false;
  const store = await createWorkflow(repo, {
    ...options,
    purpose: creation.purpose,
    launches: true,
    phases: creation.phases,
    origin: creation.origin,
    async prepare(record, created) {
      await warnOfSurroundings(caller, repo, record);
      await warnOfUnseenFiles(caller, repo, record.base, creation.text);
      if (options.trust) await grantTrust(repo);
      const events = (await creation.prepare?.(record, created)) ?? [];
      isNew = true;
      return events;
    },
  });
  notePlace(store);
  // If tmux cannot even start the supervisor, the workflow would only wait for ever.
  await reviveSupervisors(repo).catch(async (error) => {
    const { main } = store.read();
    if (isNew && main) releaseSessionName(repo.home, main.session);
    if (isNew) await discardWorkflow(store);
    throw new Refusal("unavailable", `${messageOf(error)}. Nothing was started.`, [
      step("To check this host,", "doctor"),
    ]);
  });
  return handToSupervisor(caller, store);
}

export function submitPlan(caller: Caller, { purpose, phases }: Plan, options: LaunchRequest): Promise<Workflow> {
  return launchWorkflow(caller, options, {
    purpose,
    phases,
    text: phases.map(({ brief }) => brief).join("\n"),
    prepare(record, store) {
      for (const planned of phases) store.writeDocument("briefs", phaseKey(planned), planned.brief);
      const added = phases.map((planned): Event => ({ type: "phase_added", phase: newPhase(planned) }));
      return [...added, waitsToBegin(options) ? enqueueWorkflow(store, record, "plan") : { type: "run_began" }];
    },
  });
}

async function mainSessionName(runtime: Runtime, record: WorkflowRecord): Promise<string> {
  return record.main?.session ?? claimName(runtime, await runtime.tmux.listPanes());
}

export async function startGoal(
  caller: Caller,
  { text: prompt, purpose, issue_url }: Goal,
  { plan_only = false, title, ...options }: Omit<InputOf<"workflow_start">, keyof GoalSource> & LaunchRequest,
): Promise<Workflow> {
  return launchWorkflow(caller, options, {
    purpose: title ?? purpose,
    origin: { issue_url },
    text: prompt,
    async prepare(record, store) {
      store.writeDocument("prompts", "goal", prompt);
      if (waitsToBegin(options)) return [enqueueWorkflow(store, record, plan_only ? "goal_to_plan_only" : "goal")];
      return [
        { type: "planning_began", session: await mainSessionName(new Runtime(caller, store), record), plan_only },
      ];
    },
  });
}

export const startingHandlers: Handlers<
  "workflow_create" | "workflow_start" | "workflow_submit" | "workflow_feedback"
> = {
  async workflow_create(input, caller) {
    const store = await createWorkflow(await locateRepo(caller, input.repo), input);
    await warnOfSurroundings(caller, store.repo, store.read());
    return handToSupervisor(caller, store);
  },

  async workflow_start({ prompt, file, issue, ...options }, caller) {
    if (prompt !== undefined) checkSize("prompt", prompt);
    const goal = await readGoal(caller, await openRepo(options.repo, caller.env), { prompt, file, issue });
    return startGoal(caller, goal, options);
  },

  async workflow_submit({ plan, ...options }, caller) {
    return submitPlan(caller, parsePlan(plan), options);
  },

  async workflow_feedback(input, caller) {
    checkSize("feedback", input.text);
    const found = await locateWorkflow(caller, input);
    const store = found.isSnapshot ? await importWorkflow(caller, found.repo, found.id) : found;
    const before = store.read();
    if (input.iteration !== undefined && before.iteration >= input.iteration) return handToSupervisor(caller, store);
    if (before.backlog) {
      throw new Refusal("conflict", `Workflow ${store.id} has not begun, so there is nothing to give feedback on.`, [
        step("To begin it,", "workflow_run", store.id),
      ]);
    }
    if (!isConcluded(before)) {
      throw new Refusal(
        "conflict",
        `Workflow ${store.id} is ${statusOf(before)}, and feedback starts its next iteration.`,
        ["Wait for it to end, or message its agents.", step("To list them,", "task_list", store.id)],
      );
    }
    const runtime = await prepareToContinue(caller, store, { refresh: true, launches: true });
    await catchUp(runtime);
    const session = await mainSessionName(runtime, before);
    store.apply((record) => {
      if (record.iteration !== before.iteration || record.state.is !== "ended") {
        throw new Refusal("conflict", `Somebody else has just relaunched ${store.id}. Nothing was changed.`);
      }
      const iteration = record.iteration + 1;
      store.writeDocument("prompts", feedbackName(iteration), input.text);
      const cut = `… (cut short; the record has all of it in prompts/${feedbackName(iteration)}.md)`;
      const detail =
        input.text.length > LOGGED_FEEDBACK ? input.text.slice(0, LOGGED_FEEDBACK).toWellFormed() + cut : input.text;
      store.log({ type: "feedback", status: String(iteration), detail });
      return { type: "planning_began", session };
    });
    return handToSupervisor(caller, store);
  },
};
