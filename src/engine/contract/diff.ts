import { type Static, Type } from "typebox";

const Text = Type.String();
const Count = Type.Integer();

export const ChangedFile = Type.Object({
  path: Text,
  change: Type.Enum(["added", "changed", "deleted", "renamed"]),
  renamed_from: Type.Optional(Text),
  added: Count,
  removed: Count,
  binary: Type.Optional(Type.Boolean()),
  modes: Type.Optional(
    Type.Object({ from: Text, to: Text }, { description: "Git's, unless it is a plain file in both." }),
  ),
  kind: Type.Optional(Type.Enum(["test", "lockfile", "generated"])),
  blob: Type.String({ description: "Changes when the file's content does." }),
});
export type ChangedFile = Static<typeof ChangedFile>;

export const Diff = Type.Object({
  stat: Text,
  diff: Text,
  truncated: Type.Boolean({ description: "The longest files in `diff` are cut short. Ask for one by its path." }),
  command: Type.String({ description: "Prints the whole diff." }),
  files: Type.Optional(Type.Array(ChangedFile, { description: "All of them. A model gets `stat` instead." })),
  record: Type.Optional(Type.Array(ChangedFile, { description: "The record's files, which the rest leaves out." })),
});
export type Diff = Static<typeof Diff>;

export const diffOptions = {
  path: Type.Optional(Type.String({ description: "Only this file.", pattern: "^[^\\x00]+$", expected: "a path" })),
  files_only: Type.Optional(Type.Boolean({ description: "Only list the files." })),
};
