import { type Static, Type } from "typebox";
import { closed } from "../../operation/closed.ts";

const Text = Type.String();
const Tree = Type.String({ description: "The id of the git tree." });

export const Verdict = Type.Enum(["approve", "revise", "reject"]);

export const Finding = closed({
  text: Type.String({ description: "What is wrong, and how it shows.", pattern: "\\S", maxLength: 4000 }),
  path: Type.Optional(Type.String({ maxLength: 4000 })),
  line: Type.Optional(Type.Integer({ minimum: 1 })),
});

export const Evidence = Type.Object(
  {
    runs: Type.Array(
      Type.Object({
        phase: Type.Optional(Type.String({ description: "Absent for a run at landing." })),
        what: Type.Enum(["gate", "check", "check_on_base", "base_tests"]),
        command: Type.Optional(Type.String({ description: "For a check." })),
        tree: Tree,
        passed: Type.Boolean(),
      }),
    ),
    reviews: Type.Array(
      Type.Object({
        session: Text,
        phase: Type.Optional(Type.String({ description: "Absent for a review of the whole workflow." })),
        tree: Tree,
        iteration: Type.Optional(Type.Integer()),
        verdict: Type.Optional(Verdict),
        summary: Type.Optional(Text),
        findings: Type.Optional(Type.Array(Finding)),
      }),
    ),
    changed_tests: Type.Optional(
      Type.Array(Type.Object({ phase: Text, path: Text, declared: Type.Boolean() }), {
        description: "Tests, and what runs them, whose earlier version fails on the work.",
      }),
    ),
    remarks: Type.Array(Text, { description: "What a person should know, in sentences." }),
  },
  { description: "What was run on which tree, and what reviewers found." },
);
export type Evidence = Static<typeof Evidence>;
