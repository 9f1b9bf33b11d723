import { type Static, Type } from "typebox";

export const TranscriptStep = Type.Object({
  at: Type.String({ description: "ISO 8601, UTC" }),
  kind: Type.Enum(["prompt", "message", "words", "command", "edit", "tool", "result"]),
  text: Type.String(),
  number: Type.Optional(Type.Integer({ description: "From 1. A message that has not arrived has none." })),
  status: Type.Optional(
    Type.Enum(["waiting", "received", "unread", "failed"], {
      description: "Of a message, or of a result that failed.",
    }),
  ),
});
export type TranscriptStep = Static<typeof TranscriptStep>;
