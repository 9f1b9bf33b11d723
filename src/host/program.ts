import { existsSync } from "node:fs";
import { errnoOf, Refusal } from "./refusal.ts";

export type Environment = Record<string, string | undefined>;

export interface RunOptions {
  cwd?: string;
  /** The whole environment. Defaults to this process's. */
  env?: Environment;
  input?: string | Uint8Array;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

type Stdio = Bun.Spawn.Readable;

/** Starts a long-lived child from an argument array. Every spawn in the project passes through here. */
export function start<const In extends Bun.Spawn.Writable, const Out extends Stdio, const Err extends Stdio>(
  command: readonly string[],
  options: Bun.Spawn.SpawnOptions<In, Out, Err>,
): Bun.Subprocess<In, Out, Err> {
  try {
    return Bun.spawn([...command], { env: process.env, ...options });
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw error;
    if (options.cwd && !existsSync(options.cwd))
      throw new Refusal("not_found", `${options.cwd} does not exist.`);
    throw new Refusal(
      "unavailable",
      `${command[0]} is not installed, or not on PATH. Install it and try again.`,
    );
  }
}

/** Signals a child that was started `detached`, and with it everything still in its process group. */
export function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch (error) {
    // macOS answers EPERM for a group that holds only zombies.
    if (errnoOf(error) !== "ESRCH" && errnoOf(error) !== "EPERM") throw error;
  }
}

/** Runs a program to its end. A non-zero exit is a result, not an error. */
export async function run(command: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const { cwd, env = process.env, input, timeoutMs, signal } = options;
  signal?.throwIfAborted();
  const stoppable = timeoutMs !== undefined || signal !== undefined;
  const child = start(command, {
    cwd,
    env,
    stdin: input === undefined ? "ignore" : Buffer.from(input),
    stdout: "pipe",
    stderr: "pipe",
    // A group of its own, so that stopping it also stops the children that hold its pipes open.
    detached: stoppable,
  });
  let timedOut = false;
  const stop = (): void => signalGroup(child.pid, "SIGKILL");
  const expire = (): void => {
    timedOut = true;
    stop();
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(expire, timeoutMs);
  signal?.addEventListener("abort", stop);
  // Through a Buffer, which keeps a leading byte order mark: output may be a file's exact bytes.
  const printed = child.stdout.bytes().then((bytes) => Buffer.from(bytes).toString());
  const [stdout, stderr, code] = await Promise.all([printed, child.stderr.text(), child.exited]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();
  return { code, stdout, stderr, timedOut };
}

/** Hands this terminal to a program, and returns its exit code. */
export function runInteractively(
  command: readonly string[],
  env: Environment = process.env,
): Promise<number> {
  return start(command, { env, stdin: "inherit", stdout: "inherit", stderr: "inherit" }).exited;
}

/** The command that starts this same program again, compiled or from source. */
export function ownCommand(): string[] {
  if (Bun.isStandaloneExecutable) return [process.execPath];
  // Bun would otherwise load the .env and run the bunfig.toml preloads of whatever repo it starts in.
  return [process.execPath, "--no-env-file", "--config=/dev/null", Bun.main];
}
