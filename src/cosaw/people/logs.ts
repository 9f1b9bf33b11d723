import { setTimeout as sleep } from "node:timers/promises";
import { taskHasEnded } from "../../engine/contract/statuses.ts";
import type { TranscriptStep } from "../../engine/contract/transcript.ts";
import { type Caller, HANDLERS } from "../../engine/index.ts";
import { UNATTENDED } from "../../operation/operation.ts";
import { type Colour, type Paint, printableLines } from "../cli/style.ts";

const POLL_MS = 500;

const COLOURS: Record<TranscriptStep["kind"], Colour> = {
  prompt: "yellow",
  message: "yellow",
  words: "bold",
  command: "cyan",
  edit: "green",
  tool: "blue",
  result: "dim",
};

export interface Address {
  session: string;
  repo: string;
}

export function formatStep({ at, kind, text, status }: TranscriptStep, paint: Paint): string {
  const time = new Date(at).toLocaleTimeString("en-GB");
  const label = paint(status === "failed" ? "red" : COLOURS[kind], status ? `${kind} (${status})` : kind);
  return `${paint("dim", time)} ${label}\n${printableLines(text)
    .trimEnd()
    .replace(/^(?=.)/gm, "  ")}\n`;
}

function stepsAfter(caller: Caller, address: Address, after: number): Promise<TranscriptStep[]> {
  return HANDLERS.task_transcript({ ...address, after, limit: Number.MAX_SAFE_INTEGER }, caller, UNATTENDED);
}

export async function wholeLog(caller: Caller, address: Address, paint: Paint): Promise<string> {
  const steps = await stepsAfter(caller, address, 0);
  const dropped = (steps[0]?.number ?? 1) - 1;
  const note = dropped > 0 ? [`The first ${dropped} steps are no longer kept.\n`] : [];
  if (steps.length > 0) return [...note, ...steps.map((step) => formatStep(step, paint))].join("\n");
  const none = `This host has no transcript of ${address.session}: it has not begun, ran elsewhere, or gc has removed it.`;
  // An agent that would not start has said why only there.
  const screen = (await HANDLERS.task_status(address, caller, UNATTENDED)).screen?.trim();
  return screen ? `${none} Its last screen was:\n\n${printableLines(screen).replace(/\n{3,}/g, "\n\n")}` : none;
}

/** Each step as it comes, until the session has closed. */
export async function* followLog(caller: Caller, address: Address, paint: Paint): AsyncGenerator<string> {
  const announced = new Set<string>();
  for (let after = 0; ; await sleep(POLL_MS)) {
    // First, so that the last read of the steps comes after the end.
    const { status, alive } = await HANDLERS.task_status(address, caller, UNATTENDED);
    for (const step of await stepsAfter(caller, address, after)) {
      after = step.number ?? after;
      if (step.number === undefined && announced.has(step.at)) continue;
      if (step.number === undefined) announced.add(step.at);
      yield `${formatStep(step, paint)}\n`;
    }
    if (!alive && (taskHasEnded(status) || status === "complete")) return yield `${address.session} is ${status}.\n`;
  }
}
