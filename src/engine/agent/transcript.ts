import { readLastLines } from "../../host/json-lines.ts";

interface TranscriptLine {
  type?: string;
  subtype?: string;
  isSidechain?: boolean;
  compactMetadata?: { postTokens?: number };
  message?: {
    usage?: { input_tokens?: number; cache_creation_input_tokens?: number; cache_read_input_tokens?: number };
  };
}

function tokensOf({ subtype, compactMetadata, isSidechain, message }: TranscriptLine): number {
  if (subtype === "compact_boundary") return compactMetadata?.postTokens ?? 0;
  const usage = isSidechain ? undefined : message?.usage;
  return (usage?.input_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0) + (usage?.cache_read_input_tokens ?? 0);
}

/** The context's size as of the last response or compaction. */
export function tokensInTranscript(path: string): number | undefined {
  return readLastLines<TranscriptLine>(path, 1, (line) => tokensOf(line) > 0).map(tokensOf)[0];
}

/** An agent that is killed in its first moments leaves no conversation that `--resume` would find. */
export function canResume(transcript: string): boolean {
  return readLastLines<TranscriptLine>(transcript, 1, ({ type }) => type === "user" || type === "assistant").length > 0;
}
