import type { Operation } from "../operation/operation.ts";
import { busOperations } from "./bus/operations.ts";
import { statusOperations } from "./calls/operations.ts";
import type { CosmixContext } from "./context.ts";
import { knowledgeCommands } from "./knowledge/commands.ts";
import { knowledgeOperations } from "./knowledge/operations.ts";
import { logOperations } from "./logs/operations.ts";
import { mixCommands } from "./mix/commands.ts";
import { mixOperations } from "./mix/operations.ts";
import { termOperations } from "./term/operations.ts";

/** The MCP tools. */
export const cosmixTools: Operation<CosmixContext>[] = [
  ...busOperations,
  ...termOperations,
  ...logOperations,
  ...knowledgeOperations,
  ...mixOperations,
  ...statusOperations,
];

/** The subcommands. */
export const cosmixCommands: Operation<CosmixContext>[] = [...knowledgeCommands, ...mixCommands];
