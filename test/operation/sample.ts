import { Type } from "typebox";
import { operationsOn } from "../../src/operation/operation.ts";

/** An operation with one parameter of each kind. It returns its input. */
export const echo = operationsOn()({
  name: "note_add",
  description: "Add a note. It is kept for ever.",
  input: Type.Object(
    {
      title: Type.String({ pattern: "^\\w+$", expected: "one word", description: "Its name." }),
      text: Type.String(),
      parent: Type.Optional(Type.String()),
      pinned: Type.Optional(Type.Boolean()),
      max_lines: Type.Optional(Type.Integer({ minimum: 1 })),
      sizes: Type.Optional(Type.Array(Type.Number())),
      sync: Type.Optional(Type.Boolean({ default: true })),
      colour: Type.Optional(Type.Enum(["red", "green"])),
      folder_id: Type.Optional(Type.String()),
    },
    { additionalProperties: false },
  ),
  output: Type.Object({ title: Type.String() }),
  cli: {
    positionals: ["title", "text", "parent", "pinned"],
    flags: { folder_id: "folder" },
    stdin: "text",
    example: 'milk "Two litres"',
  },
  run: (input) => input,
});
