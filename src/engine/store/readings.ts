import { join } from "node:path";
import { appendLine, readLastLines } from "../../host/json-lines.ts";
import type { ContextPoint } from "../contract/shapes.ts";
import type { Reading } from "../model/agent-events.ts";
import type { Signals } from "../model/signals.ts";
import { effectiveThresholds } from "../model/thresholds.ts";
import { countCost } from "./cost.ts";
import { readThresholds } from "./thresholds.ts";

export function readHistory(folder: string, limit: number): ContextPoint[] {
  return readLastLines(join(folder, "context.jsonl"), limit);
}

export function recordTokens(folder: string, { context }: Signals, tokens: number, mark?: ContextPoint["mark"]): void {
  if (tokens === context.tokens && !mark) return;
  const point: ContextPoint = { at: new Date().toISOString(), tokens, delta: tokens - context.tokens, mark };
  appendLine(join(folder, "context.jsonl"), point);
  context.tokens = tokens;
}

export function recordReading(folder: string, signals: Signals, reading: Reading, at: number): void {
  countCost(folder, signals, reading.conversation, reading.costUsd);
  signals.read_at = at;
  signals.limit_resets_at = reading.resetsAt;
  signals.context.window = reading.window;
  // It reads 0 until the first response, also in a resumed conversation that is far from empty.
  if (reading.tokens === 0) return;
  signals.context.source = "statusline";
  recordTokens(folder, signals, reading.tokens);
}

/** A warning for each soft threshold that has been crossed and not yet warned of. */
export function takeWarnings(home: string, { context }: Signals): string[] {
  const { soft, compact } = effectiveThresholds(readThresholds(home), context);
  const crossed = soft.filter((threshold) => context.tokens >= threshold && !context.warned.includes(threshold));
  context.warned.push(...crossed);
  return crossed.map(
    (threshold) =>
      `Context is at ${context.tokens} tokens, past the soft threshold of ${threshold}; the hard one is ${compact}.`,
  );
}
