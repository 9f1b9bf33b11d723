import { join } from "node:path";
import { Refusal } from "../../host/refusal.ts";
import { checkSize } from "../contract/fields.ts";
import { step } from "../contract/remedies.ts";
import type { Phase } from "../contract/shapes.ts";
import { phaseKey } from "../model/branches.ts";
import { describeCommands } from "../model/config.ts";
import type { PhaseEdit } from "../model/plan-transitions.ts";
import { obstacleToChange } from "../model/replanning.ts";
import { type PhaseRecord, statusOf, type WorkflowRecord } from "../model/workflow.ts";
import { paragraphs } from "../session/prompts/compose.ts";
import { Bus, ENGINE } from "../store/bus.ts";
import { environmentOf, ownerOf } from "../store/owner.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import type { Caller, Handlers } from "./handler.ts";
import { handToSupervisor } from "./starting.ts";
import { warnOfUnseenFiles } from "./workflow/cautions.ts";
import { locateWorkflow, type WorkflowAddress } from "./workflow/locate.ts";
import { addPhase, checkPlace } from "./workflow/new-phase.ts";
import { type Choice, checkAgents } from "./workflow/staffing.ts";
import { followToRest } from "./workflow/wait.ts";

/** A model names files by absolute path, and those would lead into the planner's worktree. */
function fromRepoRoot<Given extends { brief?: string; checks?: string[][] }>(
  given: Given,
  { env }: Caller,
  store: WorkflowStore,
): Given {
  const worktrees = ownerOf(store)?.worktrees;
  if (!env.COSAW_SESSION || !worktrees) return given;
  const own = join(worktrees, env.COSAW_SESSION);
  const relative = (text: string, root = ""): string => text.replaceAll(`${own}/`, root).replaceAll(own, ".");
  const checks = given.checks?.map((check) => check.map((word) => relative(word, "./")));
  return { ...given, brief: given.brief && relative(given.brief), checks };
}

/** One that is on its way out would never act on the change, so it is let finish first. */
async function locateAtRest(caller: Caller, address: WorkflowAddress): Promise<WorkflowStore> {
  const store = await locateWorkflow(caller, address);
  if (store.read().state.is === "ending") await followToRest(caller, store);
  return store;
}

function requireChangeable(record: WorkflowRecord, id: string, { env }: Caller, change?: object): PhaseRecord {
  const phase = record.phases.find((each) => each.phase === id);
  if (!phase) {
    throw new Refusal("not_found", `Workflow ${record.id} has no phase ${id}.`, [
      step("To list them,", "phase_list", record.id),
    ]);
  }
  const isOver = statusOf(record) === "merged" || phase.iteration !== record.iteration;
  const obstacle = isOver
    ? "belongs to an iteration that is over"
    : obstacleToChange(phase, Boolean(env.COSAW_SESSION), change);
  if (obstacle) throw new Refusal("conflict", `Phase ${id} of ${record.id} ${obstacle}. Nothing was changed.`);
  return phase;
}

function checkChoice({ env }: Caller, store: WorkflowStore, choice: Choice): void {
  if (choice.agent || choice.model) checkAgents(store.read(), [choice], environmentOf(store) ?? env);
}

/** What an edit replaces, for the reviewer. */
function describeReplaced(phase: PhaseRecord, edit: PhaseEdit, oldBrief: string | undefined): string {
  return paragraphs(
    oldBrief && `Its brief was:\n\n${oldBrief}`,
    edit.checks && `Its checks were: ${phase.checks?.map((check) => describeCommands([check])).join("; ") || "none"}`,
    edit.may_change && `It was allowed to change: ${phase.may_change?.join(", ") || "no test"}`,
  );
}

async function phaseAsItStands(caller: Caller, store: WorkflowStore, id: string): Promise<Phase> {
  const found = (await handToSupervisor(caller, store)).phases.find(({ phase }) => phase === id);
  if (!found) throw new Error(`Phase ${id} was removed just now.`);
  return found;
}

export const phaseHandlers: Handlers<"phase_add" | "phase_edit" | "phase_drop"> = {
  async phase_add(input, caller) {
    checkSize("brief", input.brief);
    const store = await locateAtRest(caller, input);
    checkChoice(caller, store, input);
    store.apply((record) => addPhase(store, record, fromRepoRoot(input, caller, store)));
    await warnOfUnseenFiles(caller, store.repo, store.read().base, input.brief);
    return phaseAsItStands(caller, store, input.phase);
  },

  async phase_edit(input, caller) {
    checkSize("brief", input.brief ?? "");
    const store = await locateAtRest(caller, input);
    const { brief, after, checks, may_change, agent, model } = fromRepoRoot(input, caller, store);
    checkChoice(caller, store, input);
    const edit: PhaseEdit = {
      ...(after && { after }),
      ...(checks && { checks }),
      ...(may_change && { may_change }),
      ...(agent ? { agent, model } : model && { model }),
    };
    if (!brief && Object.keys(edit).length === 0) {
      throw new Refusal("invalid", "Give a brief, after, checks, may_change, agent or model. Nothing was changed.");
    }
    store.apply((record) => {
      const phase = requireChangeable(record, input.phase, caller, brief ? { ...edit, brief } : edit);
      checkPlace(record, { ...phase, ...edit });
      const was = describeReplaced(phase, edit, brief && store.readDocument("briefs", phaseKey(phase)));
      if (brief) store.writeDocument("briefs", phaseKey(phase), brief);
      // Its agent is still there if it was held for a check.
      if (brief && phase.task?.state.is === "merging") {
        const text = `Your brief has changed to:\n\n${brief}`;
        new Bus(store.folder).send({ from: ENGINE, to: phase.task.session, kind: "instruction", text });
      }
      store.log({ type: "phase_edited", detail: phase.phase });
      const hasBegun = record.phases.some(({ task }) => task);
      return { type: "phase_edited", phase: phase.phase, edit, was: hasBegun ? was : undefined };
    });
    return phaseAsItStands(caller, store, input.phase);
  },

  async phase_drop(input, caller) {
    const store = await locateAtRest(caller, input);
    store.apply((record) => {
      const { phase } = requireChangeable(record, input.phase, caller);
      store.log({ type: "phase_dropped", detail: phase });
      return { type: "phase_dropped", phase, reason: input.reason?.trim() || "No reason was given." };
    });
    return phaseAsItStands(caller, store, input.phase);
  },
};
