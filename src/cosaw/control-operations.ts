import { ORCHESTRATOR_CLIENT, TOOL_PREFIX } from "../engine/contract/commands/command.ts";
import { COMMANDS, type CommandName } from "../engine/contract/commands/index.ts";
import { reworded } from "../engine/contract/remedies.ts";
import { shellSurface, toolCalls } from "../engine/contract/surfaces.ts";
import type { Caller, Handler } from "../engine/index.ts";
import type { Surface } from "../host/advice.ts";
import type { Environment } from "../host/program.ts";
import type { Operation } from "../operation/operation.ts";

export function toolSurface(env: Environment): Surface {
  return toolCalls({ prefix: TOOL_PREFIX, names: Object.keys(COMMANDS) }, shellSurface(env));
}

/** The contract's commands with their handlers, which load on first use: listing tools and help need none. */
export const CONTROL_OPERATIONS: Operation<Caller>[] = Object.entries(COMMANDS).map(([name, command]) => ({
  ...command,
  name,
  async run(input, caller, call) {
    const { HANDLERS } = await import("../engine/index.ts");
    const handler = HANDLERS[name as CommandName] as Handler<CommandName>;
    const viaTool = caller.viaTool && call.client !== ORCHESTRATOR_CLIENT;
    const result = await handler(input as never, { ...caller, viaTool, warn: call.warn ?? caller.warn }, call);
    return reworded(result, viaTool ? toolSurface(caller.env) : shellSurface(caller.env));
  },
}));
