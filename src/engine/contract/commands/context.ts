import { Type } from "typebox";
import { closed } from "../../../operation/closed.ts";
import { ContextPoint, ContextStatus, Thresholds } from "../shapes.ts";
import { command, EXAMPLE_SESSION, inRepo, lastFew, ofSession } from "./command.ts";

function tokens(description?: string) {
  return Type.Integer({
    minimum: 1,
    maximum: 100_000_000,
    description,
    expected: "a whole number of tokens, above 0",
  });
}

export const CONTEXT_COMMANDS = {
  context_status: command({
    description:
      "Show a session's context size against its thresholds. The name main means your own Claude session in this repo.",
    input: closed(ofSession),
    output: ContextStatus,
    readOnly: true,
    cli: { positionals: ["session"], example: EXAMPLE_SESSION },
  }),
  context_history: command({
    description: "Show how a session's context has grown, oldest first.",
    input: closed({ ...lastFew("readings", 300), ...ofSession }),
    output: Type.Array(ContextPoint),
    readOnly: true,
    cli: { positionals: ["session"], example: `${EXAMPLE_SESSION} --limit 20` },
  }),
  context_thresholds: command({
    description: "Show the context thresholds. A session with a smaller window uses them scaled down.",
    input: closed(inRepo),
    output: Thresholds,
    readOnly: true,
    cli: { example: "" },
  }),
  context_thresholds_set: command({
    description: "Change the context thresholds for all of this user's sessions, at once.",
    input: closed({
      soft: Type.Optional(Type.Array(tokens(), { maxItems: 10, description: "Sizes at which to warn, ascending." })),
      compact: Type.Optional(tokens("The size at which an idle session is compacted, once.")),
      migrate: Type.Optional(tokens("The size at which a session that was compacted is replaced by a fresh one.")),
      ...inRepo,
    }),
    output: Thresholds,
    cli: {
      command: "context-thresholds set",
      example: "--soft=200000,250000 --compact=400000 --migrate=400000",
    },
  }),
};
