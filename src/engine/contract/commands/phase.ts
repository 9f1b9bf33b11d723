import { Type } from "typebox";
import { closed } from "../../../operation/closed.ts";
import { Brief, PhaseId, Slug } from "../fields.ts";
import { agentChoice, Checks, MayChange } from "../plan.ts";
import { Phase } from "../shapes.ts";
import { Caveman, command, EXAMPLE_ID, ofWorkflow } from "./command.ts";

const terms = {
  after: Type.Optional(Type.Array(PhaseId, { description: "Phases, already added, that must merge first." })),
  checks: Type.Optional(Checks),
  may_change: Type.Optional(MayChange),
  ...agentChoice,
};

export const PHASE_COMMANDS = {
  phase_add: command({
    description:
      "Add a phase to a workflow. One agent works it alone, in its own worktree, and sees nothing but the goal, the brief and its " +
      "dependencies' reports. Phases that may run together should change different files. It launches nothing.",
    input: closed({
      phase: PhaseId,
      slug: Slug,
      brief: Brief,
      ...terms,
      caveman: Caveman,
      ...ofWorkflow,
    }),
    output: Phase,
    cli: {
      positionals: ["workflow_id", "phase", "slug", "brief"],
      stdin: "brief",
      example: `${EXAMPLE_ID} 2 docs "Document the limiter in README.md" --after 1`,
    },
  }),
  phase_edit: command({
    description:
      "Change a pending or failed phase. What is not given stays. In a running workflow, a failed phase then runs " +
      "again with its work so far; otherwise run the workflow. A person can also correct a merged phase's checks.",
    input: closed({ phase: PhaseId, brief: Type.Optional(Brief), ...terms, ...ofWorkflow }),
    output: Phase,
    cli: {
      positionals: ["workflow_id", "phase", "brief"],
      stdin: "brief",
      example: `${EXAMPLE_ID} 1 --checks '[["bun", "test", "limit"]]'`,
    },
  }),
  phase_drop: command({
    description:
      "Take a pending or failed phase out of the plan. Its work stays on its branch, and the phases after it no longer " +
      "wait for it. The reviewer and the workflow's outcome both say that it was dropped.",
    input: closed({
      phase: PhaseId,
      reason: Type.Optional(Type.String({ description: "Why the goal does not need it.", maxLength: 4000 })),
      ...ofWorkflow,
    }),
    output: Phase,
    cli: { positionals: ["workflow_id", "phase", "reason"], example: `${EXAMPLE_ID} 2 "The README covers it already"` },
  }),
  phase_list: command({
    description: "List a workflow's phases.",
    input: closed(ofWorkflow),
    output: Type.Array(Phase),
    readOnly: true,
    cli: { positionals: ["workflow_id"], example: EXAMPLE_ID },
  }),
  phase_brief: command({
    description: "Show a phase's brief, byte for byte.",
    input: closed({ phase: PhaseId, ...ofWorkflow }),
    output: Type.Object({ phase: Type.String(), slug: Type.String(), brief: Type.String() }),
    readOnly: true,
    cli: { positionals: ["workflow_id", "phase"], example: `${EXAMPLE_ID} 1` },
  }),
};
