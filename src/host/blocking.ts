import { readSync, writeSync } from "node:fs";
import { type Environment, groupExists, signalGroup } from "./program.ts";
import { errnoOf } from "./refusal.ts";

/** These calls stop the whole process while they wait. They are for one that has nothing else to do. */

export interface BlockingOptions {
  cwd: string;
  env: Environment;
  /** A stream that is not captured is this process's own. So is the input, unless both are captured. */
  capture: "none" | "stdout" | "both";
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
  const { cwd, env, capture, timeoutMs, maxBytes } = options;
  // A group of its own, so that a timeout also stops the program's children.
  const detached = timeoutMs !== undefined;
  const child = Bun.spawnSync([...command], {
    cwd,
    env,
    stdin: capture === "both" ? "ignore" : "inherit",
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

/** Asks process groups to end, and kills what is left of them after the grace. */
export function endGroupsBlocking(leaders: readonly number[], graceMs: number): void {
  const deadline = performance.now() + graceMs;
  for (const leader of leaders) signalGroup(leader, "SIGTERM");
  while (performance.now() < deadline && leaders.some(groupExists)) Bun.sleepSync(5);
  for (const leader of leaders) signalGroup(leader, "SIGKILL");
}

/** Writes all of the text, also to a full pipe that somebody has made non-blocking. */
export function writeBlocking(descriptor: number, text: string | Uint8Array): void {
  const bytes = typeof text === "string" ? Buffer.from(text) : text;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}

/** Waits for some input, also on a pipe that somebody has made non-blocking. Zero is the end. */
export function readBlocking(descriptor: number, buffer: Uint8Array): number {
  for (;;) {
    try {
      return readSync(descriptor, buffer);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}
