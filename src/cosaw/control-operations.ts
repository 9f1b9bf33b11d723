import type { Caller, Handler } from "../engine/commands/handler.ts";
import { COMMANDS, type CommandName } from "../engine/contract/commands/index.ts";
import type { Operation } from "../operation/operation.ts";

/** The contract's commands with their handlers, which load on first use: listing tools and help need none. */
export const CONTROL_OPERATIONS: Operation<Caller>[] = Object.entries(COMMANDS).map(([name, command]) => ({
  ...command,
  name,
  async run(input, caller, call) {
    const { HANDLERS } = await import("../engine/commands/index.ts");
    const handler = HANDLERS[name as CommandName] as Handler<CommandName>;
    return handler(input as never, { ...caller, warn: call.warn ?? caller.warn }, call);
  },
}));
