import { Type } from "typebox";
import { closed } from "../../../operation/closed.ts";
import { identifier, text } from "../fields.ts";
import { Message } from "../shapes.ts";
import { command, EXAMPLE_ID, EXAMPLE_SESSION, lastFew, ofWorkflow, once } from "./command.ts";

export const BUS_COMMANDS = {
  bus_send: command({
    description:
      "Send a message on a workflow's bus. A live recipient gets it without polling. It is refused for a session that has ended.",
    input: closed({
      to: identifier("A session's name, or main.", 160),
      text: text("The message."),
      from: Type.Optional(identifier("The name to sign it with. The true sender is kept beside it, as sent_by.", 160)),
      ...once,
      ...ofWorkflow,
    }),
    output: Message,
    cli: {
      positionals: ["workflow_id", "to", "text"],
      stdin: "text",
      example: `${EXAMPLE_ID} ${EXAMPLE_SESSION} "The limit is per API key"`,
    },
  }),
  bus_read: command({
    description: "Read a workflow's bus, oldest first: agents' reports and questions, and what they were told.",
    input: closed({
      session: Type.Optional(identifier("Only this recipient's inbox: a session's name, or main.", 160)),
      ...lastFew("messages", 100),
      ...ofWorkflow,
    }),
    output: Type.Array(Message),
    readOnly: true,
    cli: { positionals: ["workflow_id", "session"], example: `${EXAMPLE_ID} main --limit 10` },
  }),
};
