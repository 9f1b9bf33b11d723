import type { Call } from "../../operation/operation.ts";
import type { CommandName, InputOf, OutputOf } from "../contract/commands/index.ts";
import type { Engine } from "../session/runtime.ts";

export interface Caller extends Engine {
  /** It came as a tool call, from a main session. */
  viaTool?: boolean;
}

export type Handler<Name extends CommandName> = (
  input: InputOf<Name>,
  caller: Caller,
  call: Call,
) => Promise<OutputOf<Name>>;

/** The handlers of some of the contract's commands, typed by their schemas. */
export type Handlers<Names extends CommandName> = { [Name in Names]: Handler<Name> };
