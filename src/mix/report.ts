import type { MixError, StackFrame } from "./error.ts";
import type { ScriptFile } from "./script-file.ts";
import type { MixSyntaxError, Position, Source } from "./syntax/source.ts";

/** An error that ended a script, for a program to read. */
export interface ScriptFailure extends Position {
  code: string;
  message: string;
  /** The loaded file that the position is in, if it is not in the script. */
  file?: string;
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

export function lineName({ path, loaded }: ScriptFile, line: number): string {
  return loaded ? `${path}:${line}` : `line ${line}`;
}

function traceback(frames: readonly StackFrame[]): string[] {
  const lines = frames.map(({ name, file, at }) => {
    const { line, column } = file.source.positionOf(at);
    return `  ${lineName(file, line)}:${column}, in ${name}`;
  });
  const hidden = lines.length - 2 * FRAMES_AT_EACH_END;
  if (hidden > 1) lines.splice(FRAMES_AT_EACH_END, hidden, `  … ${hidden} more calls`);
  return ["Traceback (most recent call last):", ...lines];
}

export function reportRuntimeError(entry: ScriptFile, error: MixError): Report {
  const { code, message, extra, cause, frames = [] } = error;
  const { file, at } = frames.at(-1) ?? { file: entry, at: 0 };
  const position = file.source.positionOf(at);
  const place = lineName(file, position.line);
  const failure = { code, message, ...position, ...(file.loaded && { file: file.path }) };
  const crossedCall = frames.length > 1;
  // A failed `run` shares the code of `die`, but its message does not say where it was.
  if (code === "USER_DIE" && !extra.details && !crossedCall) return { failure, text: message };
  const lines = [
    ...(crossedCall ? traceback(frames) : []),
    `Runtime error at ${place}: ${message}`,
    ...excerpt(file.source, position),
    `  ${code} at ${place}:${position.column}`,
  ];
  if (cause) lines.push(`  It replaced an earlier error: ${cause.message}`);
  if (extra.hint) lines.push(`  ${extra.hint}`);
  return { failure, text: lines.join("\n") };
}
