import { toolsFor } from "../../src/cosaw/agent-tools.ts";
import { CLI_COMMANDS, PROGRAM } from "../../src/cosaw/cli/commands.ts";
import { MAIN_TOOLS } from "../../src/cosaw/main-tools.ts";
import { cosmixCommands, cosmixTools } from "../../src/cosmix/operations.ts";
import { TOOL_PREFIX } from "../../src/engine/contract/commands/command.ts";
import type { Operation } from "../../src/operation/operation.ts";

/** All that the two binaries offer, as the reference pages and the compatibility tests read it. */

export interface Program {
  name: string;
  commands: Operation<never>[];
}

export interface ToolServer {
  /** The command line that serves it. */
  command: string;
  audience: string;
  toolPrefix: string;
  operations: Operation<never>[];
}

export const PROGRAMS: Program[] = [
  { name: PROGRAM.program, commands: CLI_COMMANDS.filter(({ cli }) => cli) },
  { name: "cosmix-mcp", commands: cosmixCommands },
];

export const TOOL_SERVERS: ToolServer[] = [
  {
    command: "cosaw-mcp mcp",
    audience:
      "For your own Claude Code after `cosaw-mcp init`. The main session that `run` starts has only those that planning needs.",
    toolPrefix: TOOL_PREFIX,
    operations: MAIN_TOOLS,
  },
  {
    command: "cosaw-mcp agent",
    audience: "For a task agent, which is given it at launch. It launches nothing and sees no other agent.",
    toolPrefix: TOOL_PREFIX,
    operations: toolsFor("task"),
  },
  {
    command: "cosaw-mcp agent, for a reviewer",
    audience: "A reviewer has this in place of the other reports. It also has the handoff and the inbox.",
    toolPrefix: TOOL_PREFIX,
    operations: toolsFor("reviewer").filter((tool) => !toolsFor("task").includes(tool)),
  },
  {
    command: "cosmix-mcp",
    audience: "For any Claude Code session. A failure's text begins with `ERROR`. See [cosmix](cosmix.md).",
    toolPrefix: "",
    operations: cosmixTools,
  },
];
