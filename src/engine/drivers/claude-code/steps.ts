import { type LinesRead, readLines } from "../../../host/json-lines.ts";
import type { TranscriptStep } from "../../contract/transcript.ts";
import { unwrap } from "./envelope.ts";

/** Claude Code's transcript, as the steps that a person would want to read. */

type Step = Omit<TranscriptStep, "at">;
type Content = string | Block[];

interface Block {
  type: string;
  text?: string;
  name?: string;
  input?: Record<string, unknown>;
  content?: Content;
  is_error?: boolean;
}

interface Line {
  type?: string;
  timestamp?: string;
  isSidechain?: boolean;
  isMeta?: boolean;
  message?: { content?: Content };
  attachment?: { type?: string; content?: string[] };
}

const MESSAGES_MARK = /^\[cosaw messages \w+\]\s*/;

function textOf(content: Content = ""): string {
  return typeof content === "string" ? content : content.map(({ type, text }) => text ?? `[${type}]`).join("\n");
}

function signed(sign: string, text: unknown): string {
  return String(text).trimEnd().replace(/^/gm, sign);
}

function toolUse({ name = "", input = {} }: Block): Step {
  const { command, file_path: path, content, old_string: before, new_string: after } = input;
  if (name === "Bash") return { kind: "command", text: String(command) };
  if (name === "Write") return { kind: "edit", text: `${path}\n${signed("+", content)}` };
  if (name === "Edit") return { kind: "edit", text: `${path}\n${signed("-", before)}\n${signed("+", after)}` };
  return { kind: "tool", text: `${name.replace(/^mcp__cosaw__/, "")} ${JSON.stringify(input)}` };
}

function prompt(text: string): Step {
  const delivery = unwrap(text);
  if (delivery?.what === "message") return { kind: "message", text: delivery.text, status: "received" };
  return { kind: "prompt", text: delivery?.text ?? text };
}

function stepsOf({ type, message, attachment }: Line): Step[] {
  if (attachment?.type === "hook_additional_context") {
    const ours = (attachment.content ?? []).filter((text) => MESSAGES_MARK.test(text));
    return ours.map((text) => ({ kind: "message", text: text.replace(MESSAGES_MARK, ""), status: "received" }));
  }
  if (type !== "user" && type !== "assistant") return [];
  const content = message?.content ?? [];
  const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return blocks.flatMap((block): Step | [] => {
    if (block.type === "tool_use") return toolUse(block);
    if (block.type === "tool_result") {
      return { kind: "result", text: textOf(block.content), status: block.is_error ? "failed" : undefined };
    }
    if (!block.text) return [];
    return type === "user" ? prompt(block.text) : { kind: "words", text: block.text };
  });
}

export function stepsInTranscript(path: string, from: number): LinesRead<TranscriptStep> {
  const { records, offset } = readLines<Line>(path, from);
  const own = records.filter(({ isSidechain, isMeta }) => !isSidechain && !isMeta);
  const steps = own.flatMap((line) =>
    stepsOf(line).map((step) => ({ at: line.timestamp ?? new Date().toISOString(), ...step })),
  );
  return { records: steps, offset };
}
