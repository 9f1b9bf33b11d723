import { existsSync, statSync } from "node:fs";
import { appendLine, readLastLines, readLines } from "../../../host/json-lines.ts";
import type { TranscriptStep } from "../../contract/transcript.ts";
import type { Transcripts } from "../driver.ts";
import type { Step, Usage } from "./link.ts";

/** A relay's own record of one conversation, which stands in for the agent's transcript. */

export interface Prompt {
  /** Words by which the engine asks for it. */
  mark: string;
  kind: "prompt" | "message";
  text: string;
}

/** A prompt is noted twice: as it is `sent`, and as a step once the agent holds it. */
export type Entry = { at: string } & ({ sent: Prompt } | { step: Step; mark?: string } | { usage: Usage });

export function note(
  journal: string,
  entry: { sent: Prompt } | { step: Step; mark?: string } | { usage: Usage },
): void {
  appendLine(journal, { at: new Date().toISOString(), ...entry });
}

export function lastUsage(journal: string): Usage {
  const [entry] = readLastLines<{ usage?: Usage }>(journal, 1, ({ usage }) => usage !== undefined);
  return entry?.usage ?? {};
}

/** The prompts since the model last spoke, and whether the engine has been told that each arrived. */
export function unanswered(journal: string): (Prompt & { isHeld: boolean })[] {
  const entries = readLines<Entry>(journal).records;
  const recent = entries.slice(entries.findLastIndex((entry) => "step" in entry && !entry.mark) + 1);
  const held = recent.flatMap((entry) => ("step" in entry && entry.mark) || []);
  return recent.flatMap((entry) => ("sent" in entry ? { ...entry.sent, isHeld: held.includes(entry.sent.mark) } : []));
}

const KINDS: readonly string[] = ["prompt", "message", "words", "command", "edit", "tool", "result"];

/** An agent can write this file, so no line is taken on trust. */
function stepsIn(journal: string, from: number): { records: (TranscriptStep & { mark?: string })[]; offset: number } {
  const { records, offset } = readLines<{ at?: string; step?: Step; mark?: string }>(journal, from);
  const steps = records.flatMap(({ at, step, mark }) => {
    if (typeof step?.text !== "string" || !KINDS.includes(step.kind) || Number.isNaN(Date.parse(at ?? ""))) return [];
    const status = (["received", "failed"] as const).find((each) => each === step.status);
    return { at: String(at), kind: step.kind, text: step.text, status, mark };
  });
  return { records: steps, offset };
}

export const journals: Transcripts = {
  end: (journal) => statSync(journal, { throwIfNoEntry: false })?.size ?? 0,
  trace(journal, { mark, offset }) {
    const holds = (step: TranscriptStep & { mark?: string }): boolean =>
      step.mark === mark || (step.kind === "result" && step.text.includes(mark));
    return { kind: stepsIn(journal, offset).records.some(holds) ? "held" : "absent" };
  },
  steps(journal, from) {
    const { records, offset } = stepsIn(journal, from);
    return { records: records.map(({ mark: _, ...step }) => step), offset };
  },
  hasConversation: (journal) => existsSync(journal),
  contextTokens: () => undefined,
  finalCost: () => undefined,
};
