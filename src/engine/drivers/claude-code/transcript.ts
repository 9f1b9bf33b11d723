import { statSync } from "node:fs";
import { readLastLines, readLines } from "../../../host/json-lines.ts";
import type { Trace, Transcripts } from "../driver.ts";
import { OUR_REFUSAL } from "./hooks.ts";
import { stepsInTranscript } from "./steps.ts";

interface TranscriptLine {
  type?: string;
  subtype?: string;
  isSidechain?: boolean;
  compactMetadata?: { postTokens?: number };
  isMeta?: boolean;
  /** On the notice that a hook has blocked or stopped a prompt. */
  preventContinuation?: boolean;
  content?: string;
  sessionId?: string;
  totalCostUSD?: number;
  attachment?: { type?: string };
  message?: {
    content?: unknown;
    usage?: { input_tokens?: number; cache_creation_input_tokens?: number; cache_read_input_tokens?: number };
  };
}

function tokensOf({ subtype, compactMetadata, isSidechain, message }: TranscriptLine): number {
  if (subtype === "compact_boundary") return compactMetadata?.postTokens ?? 0;
  const usage = isSidechain ? undefined : message?.usage;
  return (usage?.input_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0) + (usage?.cache_read_input_tokens ?? 0);
}

/** The context's size as of the last response or compaction. */
function tokensInTranscript(path: string): number | undefined {
  return readLastLines<TranscriptLine>(path, 1, (line) => tokensOf(line) > 0).map(tokensOf)[0];
}

/** Where the next line will be written. Claude Code writes about a tenth of a second behind the conversation. */
function endOfTranscript(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

const LONGEST_WORDS = 600;

/** Only prompts, tool results and added context go to the model. Other lines quote them, even when they are blocked. */
function tellsModel({ type, message, attachment }: TranscriptLine, mark: string): boolean {
  const isContext = type === "attachment" && attachment?.type !== "hook_success";
  const content = type === "user" ? message?.content : isContext && attachment;
  return JSON.stringify(content ?? "").includes(mark);
}

function refusalIn(lines: readonly TranscriptLine[]): string | undefined {
  const notices = lines.filter(({ type, preventContinuation }) => type === "system" && preventContinuation);
  const reasons = notices.map(({ content = "" }) => content.split("\n\nOriginal prompt:")[0] ?? "");
  const theirs = reasons.find((reason) => !reason.includes(OUR_REFUSAL));
  return theirs?.replace(/\s+/g, " ").trim().slice(0, LONGEST_WORDS);
}

/** What became of a text that holds `mark`, by the lines from `offset` on. Only a pasted one meets the prompt hooks. */
function traceInTranscript(path: string, search: { mark: string; offset: number; pasted: boolean }): Trace {
  const lines = readLines<TranscriptLine>(path, search.offset).records.filter(({ isSidechain }) => !isSidechain);
  const place = lines.findIndex((line) => tellsModel(line, search.mark));
  const kept = place >= 0;
  const after = lines.slice(place + 1);
  const next = after.findIndex(({ type, isMeta }) => type === "assistant" || (type === "user" && !isMeta));
  const words = search.pasted ? refusalIn(kept && next >= 0 ? after.slice(0, next) : after) : undefined;
  if (words !== undefined) return { kind: "refused", words, kept };
  return { kind: kept ? "held" : "absent" };
}

/** An agent that is killed in its first moments leaves no conversation that `--resume` would find. */
function hasConversation(transcript: string): boolean {
  return readLastLines<TranscriptLine>(transcript, 1, ({ type }) => type === "user" || type === "assistant").length > 0;
}

/** The statusline lags behind a working agent, but Claude Code writes its total here as it exits. */
function finalCost(transcript: string): { conversation: string; usd: number } | undefined {
  const [last] = readLastLines<TranscriptLine>(transcript, 1, ({ type }) => type === "cost-state");
  return last?.sessionId ? { conversation: last.sessionId, usd: last.totalCostUSD ?? 0 } : undefined;
}

export const transcripts: Transcripts = {
  end: endOfTranscript,
  trace: traceInTranscript,
  steps: stepsInTranscript,
  hasConversation,
  contextTokens: tokensInTranscript,
  finalCost,
};
