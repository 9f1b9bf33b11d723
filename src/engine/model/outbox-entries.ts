import type { AgentEvent, Reading } from "./agent-events.ts";
import { fitsOneOf, isAmount, isCount, isFlag, isOneOf, isProse, isText, optional, type Shape } from "./claims.ts";
import { type AgentReport, isReport } from "./reports.ts";

/** All that an agent's hooks and tools can tell the engine. */
export type Statement =
  | AgentEvent
  | ({ type: "reading" } & Reading)
  | { type: "server_started"; pid: number }
  | { type: "tools_listed" }
  /** `asksForWork`: it holds more than other agents' progress reports. */
  | { type: "parcel_taken"; parcel: string; asksForWork: boolean }
  | { type: "report"; report: AgentReport };

/** One line of an outbox. */
export type OutboxEntry = Statement & { id: string; at: number };

const PLACE: Shape = { conversation: optional(isText), transcript: optional(isText) };

const STATEMENTS: Record<Statement["type"], Shape> = {
  started: { conversation: isText, transcript: isText, cleared: isFlag },
  prompt: { automatic: isFlag, ...PLACE },
  tool: { bySubagent: optional(isFlag), ours: optional(isFlag), conversation: optional(isText) },
  dialog: { reason: isText, isQuestion: isFlag },
  stopped: { message: isText, background: isAmount },
  failed: { failure: isOneOf("busy", "usage_limit", "login", "other"), message: isText, resetsAt: optional(isAmount) },
  retrying: {},
  compacting: {},
  compacted: { requested: isFlag },
  ended: {},
  reading: {
    conversation: isText,
    tokens: isAmount,
    window: isAmount,
    costUsd: isAmount,
    resetsAt: optional(isAmount),
  },
  server_started: { pid: isCount },
  tools_listed: {},
  parcel_taken: { parcel: isText, asksForWork: isFlag },
  report: { report: isReport },
};

export function isOutboxEntry(line: Record<string, unknown>): line is Record<string, unknown> & OutboxEntry {
  return isProse(64)(line.id) && isAmount(line.at) && fitsOneOf(line, "type", STATEMENTS);
}

/** Where in the agent's conversation a prompt goes. */
export interface Place {
  conversation?: string;
  transcript?: string;
  offset?: number;
}

/** What became of an open parcel. The agent and the engine may both try to decide it, and the first one does. */
export type ParcelFate = ({ is: "taken"; asPrompt: boolean; mark: string } & Place) | { is: "withdrawn" };

export function isParcelFate(value: unknown): value is ParcelFate {
  const taken = { asPrompt: isFlag, mark: isProse(200), offset: optional(isAmount), ...PLACE };
  return fitsOneOf(value, "is", { taken, withdrawn: {} });
}
