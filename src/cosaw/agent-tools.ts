import { type Static, Type } from "typebox";
import {
  type AgentReport,
  LONGEST,
  REPORTS,
  type ReportKind,
  type Role,
  SENTINEL,
  type SessionOutbox,
} from "../engine/agent-side.ts";
import { Finding, Verdict } from "../engine/contract/evidence.ts";
import { Message } from "../engine/contract/shapes.ts";
import { Refusal } from "../host/refusal.ts";
import { closed } from "../operation/closed.ts";
import { type Operation, operationsOn } from "../operation/operation.ts";

/** Undefined if the server was started by something other than a task's launch. */
export type AgentContext = SessionOutbox | undefined;

const define = operationsOn<AgentContext>();
const Acknowledgement = Type.Object({ recorded: Type.Boolean(), next: Type.String() });

function prose(description: string, maxLength: number) {
  return Type.String({
    description,
    pattern: "\\S",
    maxLength,
    expected: `text of at most ${maxLength} characters, not empty`,
  });
}

function requireOutbox(outbox: AgentContext): SessionOutbox {
  if (outbox) return outbox;
  throw new Refusal(
    "unavailable",
    "This session is not a COSAW task, so there is nobody to report to. Launch one with task-launch.",
  );
}

function report(outbox: AgentContext, said: AgentReport, next: string): Static<typeof Acknowledgement> {
  requireOutbox(outbox).write({ type: "report", report: said });
  return { recorded: true, next };
}

const REPORT_TOOLS: Record<ReportKind, Operation<AgentContext>> = {
  status: define({
    name: "report_status",
    description: "Note your progress for whoever is following the workflow. Use it at real milestones. Nobody replies.",
    input: closed({ message: prose("One line.", LONGEST.line) }),
    output: Acknowledgement,
    run: ({ message }, outbox) => report(outbox, { kind: "status", text: message }, "Carry on."),
  }),
  complete: define({
    name: "report_complete",
    description:
      "Report that your phase is done: its acceptance checks pass and nothing is left running. Once your turn has " +
      "ended, your work is committed, merged and checked. Call it again after fixing work that was sent back.",
    input: closed({
      summary: prose(
        "What you changed, the names that later phases should use, and any choice or doubt a reviewer should know of.",
        LONGEST.summary,
      ),
      lessons: Type.Optional(
        Type.Union(
          [Type.Array(prose("One lesson.", LONGEST.line), { maxItems: 20 }), Type.String({ maxLength: LONGEST.line })],
          {
            description:
              "What cost you time in this repo and would save a later agent's, each able to stand alone. Usually none.",
          },
        ),
      ),
      no_changes: Type.Optional(
        prose("Only if you changed nothing: how you know that no change is needed.", LONGEST.line),
      ),
      test_changes: Type.Optional(
        prose(
          "Only if an existing test fails on your work and you changed it: why your brief outdates that test.",
          LONGEST.line,
        ),
      ),
      commit_message: Type.Optional(prose("A commit message in the style of this repo's git log.", LONGEST.line)),
    }),
    output: Acknowledgement,
    run({ summary, lessons = [], ...rest }, outbox) {
      const claim: AgentReport = {
        kind: "complete",
        text: summary,
        lessons: [lessons].flat().filter(Boolean),
        ...rest,
      };
      return report(outbox, claim, `End your turn, with ${SENTINEL} alone on the last line.`);
    },
  }),
  failed: define({
    name: "report_failed",
    description:
      "Report that your phase cannot be done honestly. Your work is kept, and the plan can be changed. Use it rather " +
      "than weaken a test or claim what you have not done.",
    input: closed({
      reason: prose("What stands in the way, what you tried, and what would have to change.", LONGEST.line),
    }),
    output: Acknowledgement,
    run: ({ reason }, outbox) => report(outbox, { kind: "failed", text: reason }, "End your turn."),
  }),
  review: define({
    name: "report_review",
    description: "Give your verdict on the work. Call it once, when you have finished looking.",
    input: closed({
      verdict: Verdict,
      summary: prose("Whether the goal is met, and what you tried.", LONGEST.summary),
      findings: Type.Optional(Type.Array(Finding, { maxItems: 50, description: "For revise or reject." })),
    }),
    output: Acknowledgement,
    run: ({ summary, ...verdict }, outbox) =>
      report(outbox, { kind: "review", text: summary, ...verdict }, "End your turn."),
  }),
  blocked: define({
    name: "report_blocked",
    description:
      "Ask a question that you cannot go on without. It reaches the main session or the person, and the answer comes as a message.",
    input: closed({ reason: prose("The question, what you tried, and the options you see.", LONGEST.line) }),
    output: Acknowledgement,
    run: ({ reason }, outbox) =>
      report(outbox, { kind: "blocked", text: reason }, "End your turn, and wait for the answer."),
  }),
  handoff: define({
    name: "report_handoff",
    description:
      "Hand your phase to a fresh session in the same worktree, when COSAW asks you to. It gets your brief, these notes and the diff.",
    input: closed({
      notes: prose("What is done, what remains, what you decided and why, and what failed.", LONGEST.notes),
    }),
    output: Acknowledgement,
    run: ({ notes }, outbox) =>
      report(outbox, { kind: "handoff", text: notes }, "End your turn. A fresh session then takes over."),
  }),
};

const INBOX_READ = define({
  name: "inbox_read",
  description: "Read messages that you have not seen. You rarely need it: messages reach you by themselves.",
  input: closed({}),
  output: Type.Array(Message),
  run: (_, outbox) => requireOutbox(outbox).takeForTool(),
});

/** An agent's whole reach: it launches nothing, and sees no other agent. */
export function toolsFor(role: Role): Operation<AgentContext>[] {
  const kinds = Object.keys(REPORT_TOOLS) as ReportKind[];
  return [...kinds.filter((kind) => REPORTS[kind].roles.includes(role)).map((kind) => REPORT_TOOLS[kind]), INBOX_READ];
}
