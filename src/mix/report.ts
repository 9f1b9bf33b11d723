import type { MixError, StackFrame } from "./error.ts";
import type { MixSyntaxError, Position, Source } from "./syntax/source.ts";

/** An error that ended a script, for a program to read. */
export interface ScriptFailure extends Position {
  code: string;
  message: string;
}

export interface Report {
  failure: ScriptFailure;
  /** For a person to read. */
  text: string;
}

/** How much of a long line is shown on each side of the fault. */
const CONTEXT = 60;
/** How many frames are shown at each end of a deep traceback. */
const FRAMES_AT_EACH_END = 5;

function excerpt(source: Source, { line, column }: Position): string[] {
  const characters = [...source.lineText(line).replaceAll(/\p{Cc}/gu, " ")];
  const before = characters.slice(Math.max(0, column - 1 - CONTEXT), column - 1).join("");
  const after = characters.slice(column - 1, column + CONTEXT).join("");
  return [`  | ${before}${after}`, `  | ${" ".repeat(Bun.stringWidth(before))}^`];
}

export function reportSyntaxError(source: Source, { stage, position, reason, message }: MixSyntaxError): Report {
  return {
    failure: { code: `${stage.toUpperCase()}_ERROR`, message: reason, ...position },
    text: [message, ...excerpt(source, position)].join("\n"),
  };
}

function traceback(source: Source, frames: readonly StackFrame[]): string[] {
  const lines = frames.map(({ name, at }) => {
    const { line, column } = source.positionOf(at);
    return `  line ${line}:${column}, in ${name}`;
  });
  const hidden = lines.length - 2 * FRAMES_AT_EACH_END;
  if (hidden > 1) lines.splice(FRAMES_AT_EACH_END, hidden, `  … ${hidden} more calls`);
  return ["Traceback (most recent call last):", ...lines];
}

export function reportRuntimeError(source: Source, error: MixError): Report {
  const { code, message, extra, cause, frames = [] } = error;
  const position = source.positionOf(frames.at(-1)?.at ?? 0);
  const failure = { code, message, ...position };
  const crossedCall = frames.length > 1;
  if (code === "USER_DIE" && !crossedCall) return { failure, text: message };
  const lines = [
    ...(crossedCall ? traceback(source, frames) : []),
    `Runtime error at line ${position.line}: ${message}`,
    ...excerpt(source, position),
    `  ${code} at line ${position.line}:${position.column}`,
  ];
  if (cause) lines.push(`  It replaced an earlier error: ${cause.message}`);
  if (extra.hint) lines.push(`  ${extra.hint}`);
  return { failure, text: lines.join("\n") };
}
