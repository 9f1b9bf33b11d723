import { openLog } from "./log-keeper.ts";
import { type Environment, signalGroup, start } from "./program.ts";
import { messageOf } from "./refusal.ts";

const TICK_MS = 200;

export interface LoggedRun {
  cwd: string;
  env: Environment;
  /** Keeps the start and the end of the output. A child that holds the output open holds nothing up. */
  log: string;
  timeoutSeconds: number;
  signal?: AbortSignal;
  /** Turns each command into the one that is started, as a sandbox does. */
  prepare?(launch: { command: string[]; env: Environment }): { command: string[]; env: Environment };
}

export interface LoggedResult {
  ok: boolean;
  timedOut: boolean;
  /** The last command's exit status. Absent if it could not be started. */
  code?: number;
  /** The end of the log, without colours. */
  tail: string;
}

/** Runs commands in turn until one fails. The timeout counts ticks, so time that the host slept is not charged. */
export async function runLogged(commands: readonly (readonly string[])[], options: LoggedRun): Promise<LoggedResult> {
  const { cwd, env, log, timeoutSeconds, signal } = options;
  const { output, finish } = await openLog(log);
  let ticks = 0;
  let leader: number | undefined;
  const timedOut = (): boolean => ticks * TICK_MS > timeoutSeconds * 1000;
  const ticker = setInterval(() => {
    ticks++;
    if (leader && (timedOut() || signal?.aborted)) signalGroup(leader, "SIGKILL");
  }, TICK_MS);

  let problem: string | undefined;
  let code: number | undefined;
  try {
    for (const command of commands) {
      code = undefined;
      const launch = options.prepare?.({ command: [...command], env }) ?? { command, env };
      const child = start(launch.command, {
        cwd,
        env: launch.env,
        stdin: "ignore",
        stdout: output,
        stderr: output,
        detached: true,
      });
      leader = child.pid;
      code = await child.exited;
      if (code === 0) continue;
      problem = `${command.join(" ")} ${timedOut() ? `timed out after ${timeoutSeconds} s` : `exited with ${code}`}`;
      break;
    }
  } catch (error) {
    problem = messageOf(error);
  } finally {
    clearInterval(ticker);
  }
  const tail = await finish(problem && !signal?.aborted ? `\n[${problem}]\n` : "");
  signal?.throwIfAborted();
  return { ok: !problem, timedOut: problem !== undefined && timedOut(), code, tail };
}
