import { isUtf8 } from "node:buffer";
import { constants } from "node:os";
import { runJobs } from "../../../host/jobs/index.ts";
import type { Captured, Echo, Job, JobEnd, StageEnd } from "../../../host/jobs/job.ts";
import { MixError } from "../../error.ts";
import type { ScriptHost } from "../../host.ts";
import { MAX_CAPTURE_BYTES } from "../../shell.ts";
import { checkLength } from "../../values/text.ts";
import { trimText } from "../../values/unicode.ts";
import { MixMap, type Value } from "../../values/value.ts";
import { type Arguments, MANY } from "../builtin.ts";
import type { Options } from "../options.ts";
import { sanitize } from "../text/escapes.ts";

/** What single programs and pipelines share: running them, and telling a script how they ended. */

/** Begins the code of an error. */
export type Family = "PROCESS" | "PIPELINE";

export const DEFAULT_TIMEOUT_SECONDS = 30;
const STDERR_TAIL = 200;

export function maxBytesOf(options: Options): number {
  return options.count("max_output", MAX_CAPTURE_BYTES) || MANY;
}

export function runAll(args: Arguments, host: ScriptHost, jobs: readonly Job[], atOnce: number): JobEnd[] {
  const echo: Echo = (stream, bytes) => {
    try {
      host.writeBytes(stream, bytes);
    } catch {
      // A reader that has gone is no reason to lose the result.
    }
  };
  return args.attempt(() => runJobs(jobs, atOnce, echo));
}

export function runOne(args: Arguments, host: ScriptHost, job: Job): JobEnd {
  return runAll(args, host, [job], 1)[0] as JobEnd;
}

export function capturedText({ bytes }: Captured): string {
  checkLength(bytes.length);
  return Buffer.from(bytes).toString();
}

export function signalNumber({ signal }: Pick<StageEnd, "signal">): number | null {
  // Bun gives a signal that has no name as its number.
  return signal && (constants.signals[signal] ?? Number(signal));
}

function capturesOf({ stdout, stages }: JobEnd): Captured[] {
  return [stdout, ...stages.map(({ stderr }) => stderr)];
}

export function isTruncated(end: JobEnd): boolean {
  return capturesOf(end).some(({ truncated }) => truncated);
}

export function resultFields(family: Family, end: JobEnd, ok: boolean): Record<string, Value> {
  const { stdout, stages, timedOut, durationMs, failure } = end;
  const last = failure ? undefined : stages.at(-1);
  return {
    ok,
    exit_code: last?.code ?? null,
    stdout: capturedText(stdout),
    stderr: stages.map(({ stderr }) => capturedText(stderr)).join(""),
    timed_out: timedOut,
    interrupted: false,
    signal: last ? signalNumber(last) : null,
    duration_ms: Math.round(durationMs),
    stdout_truncated: stdout.truncated,
    stderr_truncated: stages.some(({ stderr }) => stderr.truncated),
    utf8_lossy: capturesOf(end).some(({ bytes }) => !isUtf8(bytes)),
    error_code: failure ? `${family}_${failure.step.toUpperCase()}` : null,
    error: failure?.reason ?? null,
  };
}

/** The end of a program's complaints, to follow a message about its failure. */
export function stderrTail(stderr: string): string {
  const tail = trimText(stderr).slice(-STDERR_TAIL).toWellFormed();
  return tail && `: ${sanitize(tail)}`;
}

export function howItEnded(stage: StageEnd): string {
  return stage.signal ? `killed by signal ${signalNumber(stage)}` : `exited ${stage.code}`;
}

/** The stage that a failure is blamed on, and what a message calls it. */
export interface Culprit {
  name: string;
  stage: StageEnd;
}

function faultOf(end: JobEnd, culprit?: Culprit): [code: string, reason: string] | undefined {
  if (end.failure) return [end.failure.step.toUpperCase(), end.failure.reason];
  if (end.timedOut) return ["TIMEOUT", "timed out. Give it a longer timeout"];
  if (culprit) {
    const { name, stage } = culprit;
    const reason = `${sanitize(name)} ${howItEnded(stage)}${stderrTail(capturedText(stage.stderr))}`;
    return [stage.signal ? "SIGNAL" : "EXIT_NONZERO", reason];
  }
  return isTruncated(end) ? ["OUTPUT_LIMIT", "the output was cut. Raise max_output, or send it to a file"] : undefined;
}

/** For the builtins that must succeed: the whole of stdout, or an error that holds the result. */
export function outputOrRaise(args: Arguments, family: Family, end: JobEnd, result: MixMap, culprit?: Culprit): Value {
  const fault = faultOf(end, culprit);
  if (!fault) return result.lookUp("stdout");
  const [code, reason] = fault;
  throw new MixError(`${args.name}: ${reason}`, `${family}_${code}`, { details: MixMap.of({ result }) });
}
