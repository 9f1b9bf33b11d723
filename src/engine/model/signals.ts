import type { FailureKind } from "./agent-events.ts";
import type { Report } from "./task.ts";
import type { Capacity } from "./thresholds.ts";
import { UNTOLD_COMPACT_WINDOW } from "./thresholds.ts";
export interface ContextState extends Capacity {
  tokens: number;
  source?: "statusline" | "transcript";
  /** The soft thresholds that have been warned of. */
  warned: number[];
  /** Those of this conversation that were asked for, as opposed to Claude Code's own. */
  compactions: number;
  compact_asked?: boolean;
  handoff_asked?: boolean;
}

/** A text that has been given to the agent's program, and has not yet been seen in its conversation. */
export interface Handover {
  id: string;
  what: "brief" | "message";
  /** As a prompt, and not along with a tool's result. */
  pasted: boolean;
  /** Words in it that are in no other text. */
  mark: string;
  /** The part of the inbox that it carries. */
  inbox?: { from: number; to: number };
  conversation?: string;
  transcript?: string;
  /** How long the transcript was at the time. */
  offset: number;
  /** The model has answered since. */
  answered?: boolean;
}

/** All that is known of one agent, folded from its hooks, its reports and its screen. Times are epoch milliseconds. */
export interface Signals {
  launched_at: number;
  /** This process continues an earlier one's conversation. */
  resumed: boolean;
  conversation?: string;
  transcript?: string;
  /** The last statusline call. The first one shows that the terminal takes input. */
  read_at?: number;
  tools_listed: boolean;
  /** Of our MCP server, which Claude Code does not start again if it dies. */
  server_pid?: number;
  /** This conversation holds its brief. */
  briefed: boolean;
  briefed_in?: string;
  turn: "working" | "compacting" | "stopped";
  active_at: number;
  inspected_at: number;
  /** The delivery under way, and how much of the inbox it carries. */
  expected?: Pick<Handover, "id" | "what" | "inbox">;
  /** The deliveries of which the hook lets no further copy through. */
  receipts: string[];
  /** One at a time, so that messages keep their order if it has to be taken back. */
  handed?: Handover;
  /** Handovers in a row that never showed in the conversation. */
  losses?: number;
  /** The ids of the people's messages that a hook last blocked. */
  blocked_messages?: string[];
  /** It says that it is done. `settled` once a turn has ended on that word. */
  claim?: { report: Report; settled: boolean };
  last_message?: string;
  background: number;
  blocked?: string;
  dialog?: string;
  /** When the question or dialog that it now waits on came up. */
  asked_at?: number;
  /** Claude Code is itself retrying a failed request. */
  retrying?: boolean;
  failure?: { kind: FailureKind; message: string; resets_at?: number };
  /** Failed turns, and deaths, since it last made progress. */
  failures: number;
  crashes: number;
  /** When it was last told to carry on after a failure. */
  continued_at?: number;
  limit_resets_at?: number;
  handoff?: string;
  /** Of a person's own session: the last message that it was woken for. */
  woken_for?: string;
  /** Of a person's own session: the messages that went with its last prompt, and where each workflow's began. */
  sent_with_prompt?: { mark: string; transcript: string; offset: number; inboxes: Record<string, number> };
  context: ContextState;
  cost_usd: number;
  process_cost_usd?: number;
}

export function freshSignals(now = Date.now()): Signals {
  return {
    launched_at: now,
    resumed: false,
    tools_listed: false,
    briefed: false,
    turn: "stopped",
    active_at: now,
    inspected_at: now,
    receipts: [],
    background: 0,
    failures: 0,
    crashes: 0,
    context: { tokens: 0, window: 0, compact_window: UNTOLD_COMPACT_WINDOW, warned: [], compactions: 0 },
    cost_usd: 0,
  };
}

const KEPT_RECEIPTS = 50;

/** From now on the hook turns away any copy of the delivery that was under way. */
export function closeExpected(signals: Signals): void {
  if (!signals.expected) return;
  signals.receipts = [...signals.receipts, signals.expected.id].slice(-KEPT_RECEIPTS);
  signals.expected = undefined;
}

/** Without the tool list, the brief could reach a model that cannot yet see the report tools. */
export function isReady(signals: Signals): boolean {
  return signals.read_at !== undefined && signals.tools_listed;
}

export function isAtRest(signals: Signals): boolean {
  return signals.turn === "stopped" && signals.background === 0;
}

export function hasFinished(signals: Signals): boolean {
  return signals.claim !== undefined && isAtRest(signals);
}
