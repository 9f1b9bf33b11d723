import { type Static, Type } from "typebox";
import { NEED_KINDS } from "./statuses.ts";

export const Need = Type.Object(
  {
    id: Type.String({ description: "Stays the same for as long as this need lasts, and is never used for another." }),
    kind: Type.Enum(NEED_KINDS),
    cause: Type.String({ description: "What happened, without the command that deals with it." }),
    workflow_id: Type.String(),
    session: Type.Optional(Type.String({ description: "The session that waits, unless it is the workflow itself." })),
    plan_file: Type.Optional(Type.String()),
  },
  { description: "What waits for a person. Programs read this; people read `reason`." },
);
export type Need = Static<typeof Need>;
