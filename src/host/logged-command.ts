import { appendFileSync, closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { type Environment, signalGroup, start } from "./program.ts";
import { messageOf } from "./refusal.ts";

const TICK_MS = 200;
const TAIL_BYTES = 6000;

export interface LoggedRun {
  cwd: string;
  env: Environment;
  /** Output goes straight to this file, so neither its size nor a child that keeps it open can hold us up. */
  log: string;
  timeoutSeconds: number;
  signal?: AbortSignal;
}

export interface LoggedResult {
  ok: boolean;
  timedOut: boolean;
  /** The end of the log, without colours. */
  tail: string;
}

async function tailOf(log: string): Promise<string> {
  const file = Bun.file(log);
  const text = Bun.stripANSI(await file.slice(Math.max(0, file.size - TAIL_BYTES)).text());
  return file.size > TAIL_BYTES ? `…${text.slice(1)}`.trimEnd() : text.trimEnd();
}

/** Runs commands in turn until one fails. The timeout counts ticks, so time that the host slept is not charged. */
export async function runLogged(commands: readonly (readonly string[])[], options: LoggedRun): Promise<LoggedResult> {
  const { cwd, env, log, timeoutSeconds, signal } = options;
  mkdirSync(dirname(log), { recursive: true });
  const output = openSync(log, "w", 0o600);
  let ticks = 0;
  let leader: number | undefined;
  const timedOut = (): boolean => ticks * TICK_MS > timeoutSeconds * 1000;
  const ticker = setInterval(() => {
    ticks++;
    if (leader && (timedOut() || signal?.aborted)) signalGroup(leader, "SIGKILL");
  }, TICK_MS);

  let problem: string | undefined;
  try {
    for (const command of commands) {
      const child = start(command, {
        cwd,
        env,
        stdin: "ignore",
        stdout: output,
        stderr: output,
        detached: true,
      });
      leader = child.pid;
      const code = await child.exited;
      if (code === 0) continue;
      problem = `${command.join(" ")} ${timedOut() ? `timed out after ${timeoutSeconds} s` : `exited with ${code}`}`;
      break;
    }
  } catch (error) {
    problem = messageOf(error);
  } finally {
    clearInterval(ticker);
    closeSync(output);
  }
  signal?.throwIfAborted();
  if (problem) appendFileSync(log, `\n[${problem}]\n`);
  return { ok: !problem, timedOut: problem !== undefined && timedOut(), tail: await tailOf(log) };
}
