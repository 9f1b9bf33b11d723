import { ORCHESTRATOR_CLIENT, TOOL_PREFIX } from "../engine/contract/commands/command.ts";
import { COMMANDS, type CommandName } from "../engine/contract/commands/index.ts";
import { reworded } from "../engine/contract/remedies.ts";
import { shellSurface, toolCalls } from "../engine/contract/surfaces.ts";
import type { Caller, Handler } from "../engine/index.ts";
import type { Surface } from "../host/advice.ts";
import type { Environment } from "../host/program.ts";
import type { Operation } from "../operation/operation.ts";

/** A main session that COSAW started plans, and answers agents. Starting, landing and cancelling are a person's part. */
export function isForPlanner(name: string): boolean {
  return /^(phase_|bus_|context_|session_|workflow_(create|get|list|run|report)$|task_(launch|status|close|send|keys|diff|transcript)$)/.test(
    name,
  );
}

export function toolSurface(env: Environment): Surface {
  const names = Object.keys(COMMANDS).filter((name) => !env.COSAW_SESSION || isForPlanner(name));
  return toolCalls({ prefix: TOOL_PREFIX, names }, shellSurface(env));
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
