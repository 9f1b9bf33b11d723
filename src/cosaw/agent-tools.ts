import { Type } from "typebox";
import { Message } from "../engine/contract/shapes.ts";
import { SENTINEL } from "../engine/model/fold.ts";
import type { Signals } from "../engine/model/signals.ts";
import { readInbox, type Self } from "../engine/session/intake.ts";
import { MAIN } from "../engine/store/bus.ts";
import { wake } from "../engine/store/repo.ts";
import { patchSignals } from "../engine/store/signals.ts";
import { Refusal } from "../host/refusal.ts";
import { closed } from "../operation/closed.ts";
import { type Operation, operationsOn } from "../operation/operation.ts";

/** Undefined if the server was started by something other than a task's launch. */
export type AgentContext = Self | undefined;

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

function requireTask(self: AgentContext): Self {
  if (self) return self;
  throw new Refusal(
    "unavailable",
    "This session is not a COSAW task, so there is nobody to report to. Launch one with task-launch.",
  );
}

function report(context: AgentContext, kind: Message["kind"], text: string, patch: Partial<Signals>, next: string) {
  const { bus, session, folder, store } = requireTask(context);
  // The message first: a question must be in the main session's inbox by the time that its asker shows as blocked.
  bus.send({ from: session, to: MAIN, kind, text });
  patchSignals(folder, patch);
  wake(store.repo.live);
  return { recorded: true, next };
}

/** A task agent's whole reach: it launches nothing, and sees no other agent. */
export const AGENT_TOOLS: Operation<AgentContext>[] = [
  define({
    name: "report_status",
    description: "Note your progress for whoever is following the workflow. Use it at real milestones. Nobody replies.",
    input: closed({ message: prose("One line.", 4000) }),
    output: Acknowledgement,
    run: ({ message }, self) => report(self, "status", message, {}, "Carry on."),
  }),
  define({
    name: "report_complete",
    description:
      "Report that your phase is done: its acceptance checks pass and nothing is left running. Once your turn has " +
      "ended, your work is committed, merged and gated. Call it again after fixing work that was sent back.",
    input: closed({
      summary: prose(
        "What you changed, the names that later phases should use, and any choice or doubt a reviewer should know of.",
        20_000,
      ),
      lessons: Type.Optional(
        Type.Union([Type.Array(prose("One lesson.", 4000), { maxItems: 20 }), Type.String({ maxLength: 4000 })], {
          description:
            "What cost you time in this repo and would save a later agent's, each able to stand alone. Usually none.",
        }),
      ),
      commit_message: Type.Optional(prose("A commit message in the style of this repo's git log.", 4000)),
    }),
    output: Acknowledgement,
    run({ summary, lessons = [], commit_message }, self) {
      const claim = {
        report: { summary, lessons: [lessons].flat().filter(Boolean), commit_message },
        settled: false,
      };
      return report(
        self,
        "complete",
        summary,
        { claim, blocked: undefined },
        `End your turn, with ${SENTINEL} alone on the last line.`,
      );
    },
  }),
  define({
    name: "report_blocked",
    description:
      "Ask a question that you cannot go on without. It reaches the main session or the person, and the answer comes as a message.",
    input: closed({ reason: prose("The question, what you tried, and the options you see.", 4000) }),
    output: Acknowledgement,
    run: ({ reason }, self) =>
      report(self, "blocked", reason, { blocked: reason, claim: undefined }, "End your turn, and wait for the answer."),
  }),
  define({
    name: "report_handoff",
    description:
      "Hand your phase to a fresh session in the same worktree, when COSAW asks you to. It gets your brief, these notes and the diff.",
    input: closed({
      notes: prose("What is done, what remains, what you decided and why, and what failed.", 100_000),
    }),
    output: Acknowledgement,
    run: ({ notes }, self) =>
      report(self, "handoff", notes, { handoff: notes }, "End your turn. A fresh session then takes over."),
  }),
  define({
    name: "inbox_read",
    description: "Read messages that you have not seen. You rarely need it: messages reach you by themselves.",
    input: closed({}),
    output: Type.Array(Message),
    run: (_, self) => readInbox(requireTask(self)),
  }),
];
