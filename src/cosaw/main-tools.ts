import { Type } from "typebox";
import { inRepo } from "../engine/contract/commands/command.ts";
import { text } from "../engine/contract/fields.ts";
import type { Caller } from "../engine/index.ts";
import { closed } from "../operation/closed.ts";
import { type Operation, operationsOn } from "../operation/operation.ts";
import { CONTROL_OPERATIONS, isForPlanner, toolSurface } from "./control-operations.ts";

const sessionMigrate = operationsOn<Caller>()({
  name: "session_migrate",
  description:
    "Hand your own work to a fresh session, when your context is nearly full. Task agents are not disturbed. " +
    "The notes are kept in the record, and open the next session's context.",
  input: closed({
    notes: Type.Optional(
      text("What is done, what remains, what you decided and why. Name workflows and sessions exactly."),
    ),
    ...inRepo,
  }),
  output: Type.Object({ session: Type.String(), next: Type.String() }),
  run: async (input, caller) => (await import("../engine/index.ts")).migrateSelf(input, caller),
});

export const MAIN_TOOLS: Operation<Caller>[] = [...CONTROL_OPERATIONS, sessionMigrate];

export const MAIN_SURFACE = toolSurface(process.env);

export const MAIN_INSTRUCTIONS =
  "COSAW runs task agents in parallel git worktrees, and merges only work that passes the repo's gate. To delegate a " +
  "goal: cosaw_workflow_create, cosaw_phase_add for each phase, cosaw_workflow_run, and cosaw_workflow_wait if you need the outcome. To drive " +
  "tasks one by one: cosaw_task_launch, cosaw_task_wait, cosaw_task_send, cosaw_task_merge, then cosaw_workflow_land. " +
  "When something is stuck, its `reason` says what to do.";

export const PLANNER_TOOLS = MAIN_TOOLS.filter(({ name }) => isForPlanner(name));

/** A sandboxed planner must not act through another workflow, whose agents may have no sandbox. */
export const CONFINED_PLANNER_TOOLS = PLANNER_TOOLS.filter(
  ({ name }) => !/^(workflow_(create|list)|context_thresholds_set)$/.test(name),
).map(
  (tool): Operation<Caller> => ({
    ...tool,
    async run(input, caller, call) {
      const { keptToOwnWorkflow } = await import("../engine/index.ts");
      return tool.run(keptToOwnWorkflow(caller, input as object) as never, caller, call);
    },
  }),
);

export const PLANNER_INSTRUCTIONS =
  "You are the main session of a COSAW workflow that exists already, so leave workflow_id out. Add its phases with " +
  "cosaw_phase_add, and follow your prompt. The supervisor launches, checks, merges and lands them.";
