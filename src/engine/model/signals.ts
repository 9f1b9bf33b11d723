import type { FailureKind } from "./agent-events.ts";
import type { AgentKind } from "./config.ts";
import type { Report } from "./task.ts";
import { type Capacity, DEFAULT_COMPACT_WINDOW } from "./thresholds.ts";

/** What is known of the agent's current process. */
export interface ProcessSignals {
  launched_at: number;
  /** Absent where an earlier release started it, which ran only Claude Code. */
  agent?: { name: string; kind: AgentKind };
  /** This process continues an earlier one's conversation. */
  resumed: boolean;
  /** Its process is being ended, or has been, so that it takes no room while it waits. */
  parking?: "begun" | "done";
  /** When it last gave a reading. The first one shows that it takes input. */
  read_at?: number;
  tools_listed: boolean;
  /** The pid of our MCP server, which an agent may not start again if it dies. */
  server_pid?: number;
  /** How much of its outbox has been read, in bytes. */
  outbox_offset?: number;
  process_cost_usd?: number;
}

/** What the agent is doing at the moment. */
export interface ActivitySignals {
  turn: "working" | "compacting" | "stopped";
  active_at: number;
  inspected_at: number;
  /** How many commands and subagents it has running in the background. */
  background: number;
  dialog?: string;
  /** The agent is itself retrying a failed request. */
  retrying?: boolean;
  failure?: { kind: FailureKind; message: string; resets_at?: number };
  limit_resets_at?: number;
}

export interface ContextState extends Capacity {
  tokens: number;
  source?: "statusline" | "transcript";
  /** The soft thresholds that have been warned of. */
  warned: number[];
  /** The compactions of this conversation that were asked for, as opposed to the agent's own. */
  compactions: number;
  compact_asked?: boolean;
  handoff_asked?: boolean;
}

/** What is known of its conversation. A process that resumes the conversation keeps all of this. */
export interface ConversationSignals {
  conversation?: string;
  transcript?: string;
  /** This conversation holds its brief. */
  briefed: boolean;
  briefed_in?: string;
  /** It says that it is done. `settled` once a turn has ended on that word. */
  claim?: { report: Report; settled: boolean };
  /** The question that it waits to have answered. */
  blocked?: string;
  /** When the question or dialog that it now waits on came up. */
  asked_at?: number;
  /** Its notes for the fresh session that is to take over. */
  handoff?: string;
  last_message?: string;
  context: ContextState;
}

/** A brief, or some messages, on the way to the agent. */
export interface Parcel {
  id: string;
  what: "brief" | "message";
  /** The part of the inbox that it carries. */
  inbox?: { from: number; to: number };
}

/** A parcel that the agent may take. */
export interface OpenParcel extends Parcel {
  /** Nobody is submitting it as a prompt. It waits for the agent to take it in the middle of a turn. */
  unprompted?: boolean;
  /** How long the transcript was when it was offered. */
  offset?: number;
}

/** A parcel that the agent's program has taken, and that has not yet been seen in its conversation. */
export interface TakenParcel extends Parcel {
  /** It went in as a prompt, and not along with a tool's result. */
  pasted: boolean;
  /** Words in it that are in no other text. */
  mark: string;
  conversation?: string;
  transcript?: string;
  /** Where in the transcript to start looking for it. */
  offset: number;
  /** The model has answered since. */
  answered?: boolean;
}

/** Where deliveries stand. There is one parcel at a time, so that messages keep their order if it is taken back. */
export interface DeliverySignals {
  expected?: OpenParcel;
  handed?: TakenParcel;
  /** How many parcels in a row never showed in the conversation. */
  losses?: number;
  /** The ids of the people's messages that a hook last blocked. */
  blocked_messages?: string[];
}

/** What a task keeps through all of its processes and conversations. */
export interface TaskSignals {
  /** Failed turns, and deaths, since it last made progress. */
  failures: number;
  crashes: number;
  /** When it was last told to carry on after a failure. */
  continued_at?: number;
  cost_usd: number;
  /** The ids of the parcels that were taken or withdrawn. Any further copy of one is turned away. */
  receipts: string[];
}

/** What only a person's own session has. */
export interface UserSessionSignals {
  /** The last message that it was woken for. */
  woken_for?: string;
  /** The messages that went with its last prompt, and where each workflow's began. */
  sent_with_prompt?: { mark: string; transcript: string; offset: number; at: number; inboxes: Record<string, number> };
}

/**
 * All that is known of one agent, in parts that differ in how long they last. Times are epoch milliseconds. The parts
 * share one flat file, because the MCP server of an earlier release may still be writing to it after an upgrade.
 */
export type Signals = ProcessSignals & ActivitySignals & ConversationSignals & DeliverySignals & TaskSignals;

export function freshSignals(now = Date.now()): Signals {
  const process: ProcessSignals = { launched_at: now, resumed: false, tools_listed: false };
  const activity: ActivitySignals = { turn: "stopped", active_at: now, inspected_at: now, background: 0 };
  const context = { tokens: 0, window: 0, compact_window: DEFAULT_COMPACT_WINDOW, warned: [], compactions: 0 };
  const conversation: ConversationSignals = { briefed: false, context };
  const task: TaskSignals = { failures: 0, crashes: 0, cost_usd: 0, receipts: [] };
  return { ...process, ...activity, ...conversation, ...task };
}

function taskPart({ failures, crashes, continued_at, cost_usd, receipts }: TaskSignals): TaskSignals {
  return { failures, crashes, continued_at, cost_usd, receipts };
}

function conversationPart(signals: ConversationSignals): ConversationSignals {
  const { conversation, transcript, briefed, briefed_in, context } = signals;
  const { claim, blocked, asked_at, handoff, last_message } = signals;
  return { conversation, transcript, briefed, briefed_in, context, claim, blocked, asked_at, handoff, last_message };
}

export function signalsOfNextProcess(before: Signals, resumed: boolean): Signals {
  const conversation = resumed ? conversationPart(before) : {};
  return { ...freshSignals(), ...taskPart(before), ...conversation, resumed, outbox_offset: 0 };
}

const KEPT_RECEIPTS = 50;

/** From now on, any copy of the parcel that was open is turned away. */
export function closeParcel(signals: DeliverySignals & TaskSignals): void {
  if (!signals.expected) return;
  signals.receipts = [...signals.receipts, signals.expected.id].slice(-KEPT_RECEIPTS);
  signals.expected = undefined;
}

/** Without the tool list, the brief could reach a model that cannot yet see the report tools. */
export function isReady(process: ProcessSignals): boolean {
  return process.read_at !== undefined && process.tools_listed;
}

export function isAtRest(activity: ActivitySignals): boolean {
  return activity.turn === "stopped" && activity.background === 0;
}

export function hasFinished(signals: ActivitySignals & ConversationSignals): boolean {
  return signals.claim !== undefined && isAtRest(signals);
}
