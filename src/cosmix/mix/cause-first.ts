import type { MixResult } from "./schema.ts";

/** Output of up to this length is read at a glance. */
const GLANCE_LENGTH = 500;
const LAST_LINES = 10;
const LINE_LENGTH = 200;

function describeError({ code, message, file, line, column }: NonNullable<MixResult["error"]>): string {
  const place = file ? `${file}:${line}` : `line ${line}`;
  return `${code} at ${place}:${column}: ${message}`;
}

function lastLinesOf(text: string): string[] {
  const lines = text.trimEnd().split("\n").slice(-LAST_LINES);
  return lines.map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line));
}

/** The output of a failed script. Where it is long, the cause leads, since it would be read last or be cut. */
export function causeFirst({ result, stdout, stderr, error }: MixResult): string {
  if (result.length <= GLANCE_LENGTH || stderr === "") return result;
  const cause = error ? [describeError(error)] : [];
  const output = stdout === "" ? result.trimStart() : `--- stdout ---\n${result}`;
  return [...cause, "--- the end of stderr ---", ...lastLinesOf(stderr), output].join("\n");
}
