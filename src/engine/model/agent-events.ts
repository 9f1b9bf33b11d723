/** What an agent tells the engine, in words that belong to no particular agent program. */
export type AgentEvent =
  | { type: "started"; conversation: string; transcript: string; cleared: boolean }
  /** `automatic`: the agent woke itself, because its background work ended. */
  | { type: "prompt"; automatic: boolean; conversation?: string; transcript?: string }
  /** `ours`: one of the cosaw tools. */
  | { type: "tool"; bySubagent: boolean; ours?: boolean; conversation?: string }
  | { type: "dialog"; reason: string; isQuestion: boolean }
  | { type: "stopped"; message: string; background: number }
  | { type: "failed"; failure: FailureKind; message: string; resetsAt?: number }
  /** It is itself trying a refused request again. */
  | { type: "retrying" }
  | { type: "compacting" }
  | { type: "compacted"; requested: boolean }
  | { type: "ended" };

/** `busy` passes if waited out, `usage_limit` at a known time, and `login` only when a person acts. */
export type FailureKind = "busy" | "usage_limit" | "login" | "other";

export interface Reading {
  conversation: string;
  transcript: string;
  tokens: number;
  window: number;
  /** Since this process began. */
  costUsd: number;
  /** When an exhausted usage limit resets. */
  resetsAt?: number;
}

/** What a hook may answer. */
export interface HookReply {
  /** Added to the model's context. */
  context?: string;
  /** Shown to the person at the terminal. */
  notice?: string;
  /** Keeps a submitted prompt from the model. */
  reject?: string;
}
