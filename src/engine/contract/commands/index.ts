import type { Static } from "typebox";
import { BUS_COMMANDS } from "./bus.ts";
import { CONTEXT_COMMANDS } from "./context.ts";
import { PHASE_COMMANDS } from "./phase.ts";
import { TASK_COMMANDS } from "./task.ts";
import { WORKFLOW_COMMANDS } from "./workflow.ts";

/** The control plane: each entry is the subcommand `a-b` and the tool `cosaw_a_b`. */
export const COMMANDS = {
  ...WORKFLOW_COMMANDS,
  ...PHASE_COMMANDS,
  ...TASK_COMMANDS,
  ...BUS_COMMANDS,
  ...CONTEXT_COMMANDS,
};

export { TOOL_PREFIX } from "./command.ts";

export type CommandName = keyof typeof COMMANDS;
export type InputOf<Name extends CommandName> = Static<(typeof COMMANDS)[Name]["input"]>;
export type OutputOf<Name extends CommandName> = Static<(typeof COMMANDS)[Name]["output"]>;
