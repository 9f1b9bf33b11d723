import type { Environment } from "../../../host/program.ts";
import type { AgentEvent, FailureKind, HookReply, Reading } from "../../model/agent-events.ts";
import { parseResetTime } from "./reset-time.ts";

export const HOOK_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PostToolUse",
  "PostToolUseFailure",
  "PermissionRequest",
  "Stop",
  "StopFailure",
  "PreCompact",
  "PostCompact",
  "SessionEnd",
] as const;

/** In characters, a little under the size at which Claude Code shows the model only a preview. */
export const LONGEST_HOOK_CONTEXT = 9000;

/** With this status, a hook that runs in the background starts a new turn, and its stderr is the prompt. */
export const WAKE_STATUS = 2;

/** Under `claude -p` and the SDK, a hook that waits for news would keep the program from ending. */
export function isInteractive(env: Environment): boolean {
  return !env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk-");
}

/** The conversation that was open when Claude Code started this MCP server. */
export function conversationOfServer(env: Environment): string | undefined {
  return env.CLAUDE_CODE_SESSION_ID;
}

/** Begins the reason for which our own hook turns a prompt away, to tell it from another hook's. */
export const OUR_REFUSAL = "COSAW turned this away:";

export interface HookPayload {
  hook_event_name: (typeof HOOK_EVENTS)[number];
  session_id: string;
  transcript_path: string;
  agent_id?: string;
  source?: string;
  prompt?: string;
  tool_name?: string;
  tool_input?: { questions?: { question: string; options?: { label: string }[] }[] };
  last_assistant_message?: string;
  background_tasks?: unknown[];
  error?: string;
  trigger?: string;
}

export interface StatuslinePayload {
  session_id: string;
  transcript_path: string;
  cost?: { total_cost_usd?: number };
  context_window?: { total_input_tokens?: number; context_window_size?: number };
  rate_limits?: Record<string, { used_percentage?: number; resets_at?: number }>;
}

const USAGE_LIMIT = /hit your .*limit|usage limit|limit reached|out of (extra )?usage/i;
const NEEDS_ACCOUNT = ["authentication_failed", "oauth_org_not_allowed", "billing_error"];
const PASSES_IN_TIME = ["rate_limit", "overloaded", "server_error"];

function classifyFailure(error: string, message: string): FailureKind {
  if (error === "rate_limit" && USAGE_LIMIT.test(message)) return "usage_limit";
  if (NEEDS_ACCOUNT.includes(error)) return "login";
  return PASSES_IN_TIME.includes(error) ? "busy" : "other";
}

function describeDialog({ tool_name, tool_input }: HookPayload): AgentEvent {
  const questions = (tool_input?.questions ?? []).map(({ question, options = [] }) => {
    return `${question} (${options.map(({ label }, index) => `${index + 1}: ${label}`).join(", ")})`;
  });
  if (questions.length > 0) {
    return { type: "dialog", isQuestion: true, reason: `It asks, in a dialog: ${questions.join(" ")}` };
  }
  const reason = `A dialog asks permission to use ${tool_name}. To allow that in future, add it to agent.allowed_tools.`;
  return { type: "dialog", isQuestion: false, reason };
}

export function parseHook(payload: HookPayload): AgentEvent {
  const { session_id: conversation, transcript_path: transcript } = payload;
  const { prompt = "", last_assistant_message: message = "" } = payload;
  switch (payload.hook_event_name) {
    case "SessionStart":
      return { type: "started", conversation, transcript, cleared: payload.source === "clear" };
    case "UserPromptSubmit":
      return { type: "prompt", automatic: prompt.startsWith("<task-notification>"), conversation, transcript };
    case "PostToolUse":
    case "PostToolUseFailure":
      return {
        type: "tool",
        bySubagent: payload.agent_id !== undefined,
        ours: payload.tool_name?.includes("__cosaw_"),
        conversation,
      };
    case "PermissionRequest":
      return describeDialog(payload);
    case "Stop":
      return { type: "stopped", message, background: payload.background_tasks?.length ?? 0 };
    case "StopFailure": {
      const failure = classifyFailure(payload.error ?? "", message);
      const resetsAt = failure === "usage_limit" ? parseResetTime(message, Date.now()) : undefined;
      return { type: "failed", failure, message, resetsAt };
    }
    case "PreCompact":
      return { type: "compacting" };
    case "PostCompact":
      return { type: "compacted", requested: payload.trigger === "manual" };
    case "SessionEnd":
      return { type: "ended" };
  }
}

export function formatHookReply(payload: HookPayload, { context, notice, reject }: HookReply): string {
  if (reject) return JSON.stringify({ decision: "block", reason: `${OUR_REFUSAL} ${reject}` });
  if (!context && !notice) return "";
  const added = context ? { hookEventName: payload.hook_event_name, additionalContext: context } : undefined;
  return JSON.stringify({ systemMessage: notice, hookSpecificOutput: added });
}

export function parseStatusline(payload: StatuslinePayload): Reading {
  const exhausted = Object.values(payload.rate_limits ?? {}).filter((limit) => (limit.used_percentage ?? 0) >= 100);
  return {
    conversation: payload.session_id,
    transcript: payload.transcript_path,
    tokens: payload.context_window?.total_input_tokens ?? 0,
    window: payload.context_window?.context_window_size ?? 0,
    costUsd: payload.cost?.total_cost_usd ?? 0,
    resetsAt: Math.max(0, ...exhausted.map((limit) => (limit.resets_at ?? 0) * 1000)) || undefined,
  };
}
