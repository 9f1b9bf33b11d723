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
    if (options.cwd && !existsSync(options.cwd)) throw new Refusal("not_found", `${options.cwd} does not exist.`);
    throw new Refusal("unavailable", `${command[0]} is not installed, or not on PATH. Install it and try again.`);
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

export function groupExists(leader: number): boolean {
  try {
    return process.kill(-leader, 0);
  } catch {
    return false;
  }
}

const LAST_OUTPUT_MS = 300;

/** What a program wrote. Once it has exited, silence ends the wait: a daemon that it started may hold the pipe for ever. */
async function collect(stream: ReadableStream<Uint8Array>, exited: Promise<unknown>): Promise<string> {
  const reader = stream.getReader();
  const chunks: Uint8Array[] = [];
  const reading = (async () => {
    for (let next = await reader.read(); !next.done; next = await reader.read()) chunks.push(next.value);
  })();
  await exited;
  // Two quiet turns, since on a busy host one timer can fire before output that is already waiting has been read.
  let [seen, quiet] = [chunks.length, 0];
  const watch = setInterval(() => {
    [seen, quiet] = [chunks.length, chunks.length === seen ? quiet + 1 : 0];
    if (quiet === 2) void reader.cancel();
  }, LAST_OUTPUT_MS);
  await reading.finally(() => clearInterval(watch));
  // A Buffer keeps a leading byte order mark, and output may be a file's exact bytes.
  return Buffer.concat(chunks).toString();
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
  const outputs = [child.stdout, child.stderr].map((stream) => collect(stream, child.exited));
  const code = await child.exited;
  clearTimeout(timer);
  const [stdout = "", stderr = ""] = await Promise.all(outputs);
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();
  return { code, stdout, stderr, timedOut };
}

/** Hands this terminal to a program, and returns its exit code. */
export function runInteractively(command: readonly string[], env: Environment = process.env): Promise<number> {
  return start(command, { env, stdin: "inherit", stdout: "inherit", stderr: "inherit" }).exited;
}

/** Ctrl-C is the child's to handle, and would otherwise leave it on the terminal with no parent. */
async function ignoringInterrupts(exited: Promise<number>): Promise<number> {
  const ignore = (): void => {};
  process.on("SIGINT", ignore);
  return exited.finally(() => process.off("SIGINT", ignore));
}

/** For a program that only stands around another, and outlasts it. */
export function runAsWrapper(command: readonly string[], env: Environment): Promise<number> {
  return ignoringInterrupts(runInteractively(command, env));
}

/** Shows a text in a pager, and returns its exit code. That is a line for the shell, as PAGER is everywhere. */
export function page(pager: string, text: string, env: Environment): Promise<number> {
  const stdio = { stdin: Buffer.from(text), stdout: "inherit", stderr: "inherit" } as const;
  return ignoringInterrupts(start(["sh", "-c", pager], { env, ...stdio }).exited);
}

/** The command that starts this same program again, compiled or from source. */
export function ownCommand(): string[] {
  if (Bun.isStandaloneExecutable) return [process.execPath];
  // Bun would otherwise load the .env and run the bunfig.toml preloads of whatever repo it starts in.
  return [process.execPath, "--no-env-file", "--config=/dev/null", Bun.main];
}
