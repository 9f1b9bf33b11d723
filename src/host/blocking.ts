import { writeSync } from "node:fs";
import { type Environment, signalGroup } from "./program.ts";
import { errnoOf } from "./refusal.ts";

/** These calls stop the whole process while they wait. They are for one that has nothing else to do. */

export interface BlockingOptions {
  cwd: string;
  env: Environment;
  /** A stream that is not captured is this process's own. */
  capture: "none" | "stdout" | "both";
  /** Without it, a program whose output is all captured reads nothing, and any other reads our input. */
  input?: string;
  timeoutMs?: number;
  maxBytes: number;
}

export interface BlockingResult {
  /** Null if a signal ended the program. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  overflowed: boolean;
}

/** Runs a program to its end. Throws only if it cannot be started. */
export function runBlocking(command: readonly string[], options: BlockingOptions): BlockingResult {
  const { cwd, env, capture, input, timeoutMs, maxBytes } = options;
  const defaultInput = capture === "both" ? "ignore" : "inherit";
  // A group of its own, so that a timeout also stops the program's children.
  const detached = timeoutMs !== undefined;
  const child = Bun.spawnSync([...command], {
    cwd,
    env,
    stdin: input === undefined ? defaultInput : Buffer.from(input),
    stdout: capture === "none" ? "inherit" : "pipe",
    stderr: capture === "both" ? "pipe" : "inherit",
    timeout: timeoutMs,
    maxBuffer: maxBytes,
    killSignal: "SIGKILL",
    detached,
  });
  const timedOut = child.exitedDueToTimeout === true;
  const overflowed = child.exitedDueToMaxBuffer === true;
  if (detached && (timedOut || overflowed)) signalGroup(child.pid, "SIGKILL");
  return {
    code: child.exitCode,
    signal: (child.signalCode as NodeJS.Signals | undefined) ?? null,
    stdout: child.stdout?.toString() ?? "",
    stderr: child.stderr?.toString() ?? "",
    timedOut,
    overflowed,
  };
}

/** Writes all of the text, also to a full pipe that somebody has made non-blocking. */
export function writeBlocking(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}
