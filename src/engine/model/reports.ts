import type { Message } from "../contract/shapes.ts";
import { fits, fitsOneOf, isCount, isListOf, isOneOf, isProse, isText, optional, type Shape } from "./claims.ts";
import type { ReviewVerdict } from "./review.ts";
import type { ConversationSignals } from "./signals.ts";
import type { Role } from "./task.ts";

/** What an agent can say with its report tools. */
export type AgentReport =
  | { kind: "status"; text: string }
  | {
      kind: "complete";
      text: string;
      lessons: string[];
      commit_message?: string;
      no_changes?: string;
      test_changes?: string;
    }
  | { kind: "failed"; text: string }
  | ({ kind: "review"; text: string } & Omit<ReviewVerdict, "summary">)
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

const FINDING: Shape = { text: isProse(LONGEST.line), path: optional(isText), line: optional(isCount) };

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
      no_changes: optional(isProse(LONGEST.line)),
      test_changes: optional(isProse(LONGEST.line)),
    },
    relayedAs: "complete",
    changes: ({ text, lessons, commit_message, no_changes, test_changes }) => ({
      claim: { report: { summary: text, lessons, commit_message, no_changes, test_changes }, settled: false },
      blocked: undefined,
    }),
  },
  failed: {
    roles: ["task"],
    fields: { text: isProse(LONGEST.line) },
    relayedAs: "failed",
    changes: ({ text }) => ({ claim: { report: { summary: text, failed: true }, settled: false }, blocked: undefined }),
  },
  review: {
    roles: ["reviewer"],
    fields: {
      text: isProse(LONGEST.summary),
      verdict: isOneOf("approve", "revise", "reject"),
      findings: optional(isListOf((finding) => fits(finding, FINDING))),
    },
    relayedAs: "status",
    changes: ({ text: summary, verdict, findings }) => {
      const known = findings?.map(({ text, path, line }) => ({ text, path, line }));
      return { claim: { report: { summary, review: { verdict, summary, findings: known } }, settled: false } };
    },
  },
  blocked: {
    roles: ["task"],
    fields: { text: isProse(LONGEST.line) },
    relayedAs: "blocked",
    changes: ({ text }) => ({ blocked: text, claim: undefined }),
  },
  handoff: {
    roles: ["task", "reviewer"],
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
