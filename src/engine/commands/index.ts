import type { CommandName } from "../contract/commands/index.ts";
import { contextHandlers } from "./context.ts";
import type { Handlers } from "./handler.ts";
import { launchingHandlers } from "./launching.ts";
import { messagingHandlers } from "./messaging.ts";
import { phaseHandlers } from "./phases.ts";
import { readingHandlers } from "./reading.ts";
import { schedulingHandlers } from "./scheduling.ts";
import { startingHandlers } from "./starting.ts";
import { steeringHandlers } from "./steering.ts";
import { taskHandlers } from "./tasks.ts";
import { undoingHandlers } from "./undoing.ts";
import { watchingHandlers } from "./watching.ts";

/** The compiler holds this to the contract: a handler for every command, with that command's types. */
export const HANDLERS: Handlers<CommandName> = {
  ...startingHandlers,
  ...phaseHandlers,
  ...steeringHandlers,
  ...schedulingHandlers,
  ...undoingHandlers,
  ...readingHandlers,
  ...launchingHandlers,
  ...watchingHandlers,
  ...taskHandlers,
  ...messagingHandlers,
  ...contextHandlers,
};
