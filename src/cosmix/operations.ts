import type { Operation } from "../operation/operation.ts";
import type { CosmixContext } from "./context.ts";
import { knowledgeCommands } from "./knowledge/commands.ts";
import { knowledgeOperations } from "./knowledge/operations.ts";
import { mixCommands } from "./mix/commands.ts";
import { mixOperations } from "./mix/operations.ts";

/** The MCP tools. */
export const cosmixTools: Operation<CosmixContext>[] = [...knowledgeOperations, ...mixOperations];

/** The subcommands. */
export const cosmixCommands: Operation<CosmixContext>[] = [...knowledgeCommands, ...mixCommands];
