import type { Message } from "../contract/shapes.ts";
import { fitsOneOf, isListOf, isProse, isText, optional, type Shape } from "./claims.ts";
import type { ConversationSignals } from "./signals.ts";
import type { Role } from "./task.ts";

/** What an agent can say with its report tools. */
export type AgentReport =
  | { kind: "status"; text: string }
  | { kind: "complete"; text: string; lessons: string[]; commit_message?: string }
  | { kind: "blocked"; text: string }
  | { kind: "handoff"; text: string };

export type ReportKind = AgentReport["kind"];

interface ReportRule<Report> {
  /** The roles that get its tool. The same report from any other role is ignored. */
  roles: readonly Role[];
  fields: Shape;
  /** The kind of message in which its text goes to the main session. */
  relayedAs: Message["kind"];
  changes(report: Report): Partial<ConversationSignals>;
}

export const LONGEST = { line: 4000, summary: 20_000, notes: 100_000 } as const;

export const REPORTS: { [Kind in ReportKind]: ReportRule<Extract<AgentReport, { kind: Kind }>> } = {
  status: {
    roles: ["task"],
    fields: { text: isProse(LONGEST.line) },
    relayedAs: "status",
    changes: () => ({}),
  },
  complete: {
    roles: ["task"],
    fields: {
      text: isProse(LONGEST.summary),
      lessons: isListOf(isText),
      commit_message: optional(isProse(LONGEST.line)),
    },
    relayedAs: "complete",
    changes: ({ text, lessons, commit_message }) => ({
      claim: { report: { summary: text, lessons, commit_message }, settled: false },
      blocked: undefined,
    }),
  },
  blocked: {
    roles: ["task"],
    fields: { text: isProse(LONGEST.line) },
    relayedAs: "blocked",
    changes: ({ text }) => ({ blocked: text, claim: undefined }),
  },
  handoff: {
    roles: ["task"],
    fields: { text: isProse(LONGEST.notes) },
    relayedAs: "handoff",
    changes: ({ text }) => ({ handoff: text }),
  },
};

export function ruleFor(report: AgentReport): ReportRule<AgentReport> {
  return REPORTS[report.kind];
}

const SHAPES = Object.fromEntries(Object.entries(REPORTS).map(([kind, { fields }]) => [kind, fields]));

export function isReport(value: unknown): value is AgentReport {
  return fitsOneOf(value, "kind", SHAPES);
}
