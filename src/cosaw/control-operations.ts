import type { Caller, Handler } from "../engine/commands/handler.ts";
import { COMMANDS, type CommandName } from "../engine/contract/commands/index.ts";
import type { Operation } from "../operation/operation.ts";

/** The contract's commands with their handlers, which load on first use: listing tools and help need none. */
export const CONTROL_OPERATIONS: Operation<Caller>[] = Object.entries(COMMANDS).map(([name, command]) => ({
  ...command,
  name,
  async run(input, caller, call) {
    const { HANDLERS } = await import("../engine/commands/index.ts");
    return (HANDLERS[name as CommandName] as Handler<CommandName>)(input as never, caller, call);
  },
}));
