import type { SessionUpdate, ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Listener, Step } from "../relay/link.ts";

function textOf(content: readonly ToolCallContent[] | null | undefined): string {
  return (content ?? [])
    .map((part) => (part.type === "content" && part.content.type === "text" ? part.content.text : ""))
    .join("\n");
}

function signed(sign: string, text: string | null | undefined): string[] {
  return text ? [text.trimEnd().replace(/^/gm, sign)] : [];
}

export function describeCall({ kind, title, rawInput, content }: ToolCallUpdate): Step {
  const { command } = (rawInput ?? {}) as { command?: unknown };
  if (kind === "execute") return { kind: "command", text: String(command ?? title) };
  const edits = (content ?? []).flatMap((part) =>
    part.type === "diff" ? [part.path, ...signed("-", part.oldText), ...signed("+", part.newText)] : [],
  );
  if (edits.length > 0) return { kind: "edit", text: edits.join("\n") };
  return {
    kind: kind === "edit" ? "edit" : "tool",
    text: [title, rawInput && JSON.stringify(rawInput)].filter(Boolean).join(" "),
  };
}

/** Gathers a session's updates, which come in pieces, into steps. */
export class Updates {
  /** What it last said in this turn. */
  lastWords = "";
  private words = "";
  private readonly calls = new Map<string, ToolCallUpdate & { isShown?: boolean }>();

  constructor(
    private readonly listener: Listener,
    private readonly show: (step: Step) => void,
  ) {}

  private step(step: Step): void {
    this.listener.step(step);
    this.show(step);
  }

  endWords(): void {
    const text = this.words;
    this.words = "";
    if (!text.trim()) return;
    this.lastWords = text;
    this.step({ kind: "words", text });
  }

  /** An update holds only what has changed. Returns the whole call. */
  noteCall(update: ToolCallUpdate): ToolCallUpdate {
    const given = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    const call = { ...this.calls.get(update.toolCallId), ...Object.fromEntries(given) } as ToolCallUpdate & {
      isShown?: boolean;
    };
    this.calls.set(call.toolCallId, call);
    this.listener.holds();
    this.endWords();
    // A pending call may not have its arguments yet.
    if (call.status && call.status !== "pending" && !call.isShown) {
      call.isShown = true;
      this.step(describeCall(call));
    }
    if (call.status === "completed" || call.status === "failed") {
      this.calls.delete(call.toolCallId);
      const text = textOf(call.content) || (call.rawOutput ? JSON.stringify(call.rawOutput) : "");
      this.step({ kind: "result", text, status: call.status === "failed" ? "failed" : undefined });
    }
    return call;
  }

  take(update: SessionUpdate): void {
    const { listener } = this;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        listener.holds();
        if (update.content.type === "text") this.words += update.content.text;
        break;
      case "agent_thought_chunk":
        if (
          update.content.type === "text" &&
          /\bretry(ing)?\b.*\battempt|\battempt\b.*\bretry/i.test(update.content.text)
        )
          listener.retrying();
        break;
      case "tool_call":
      case "tool_call_update":
        this.noteCall(update as ToolCallUpdate);
        break;
      case "usage_update":
        listener.usage({
          tokens: update.used,
          window: update.size,
          ...(update.cost?.currency === "USD" && { costUsd: update.cost.amount }),
        });
        break;
    }
  }
}
