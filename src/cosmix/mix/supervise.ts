import type { ReadableStreamDefaultReader } from "node:stream/web";
import { hostProcessTable, type ProcessInfo } from "../../host/processes/index.ts";
import { readProcess } from "../../host/processes/proc.ts";
import { type Environment, signalGroup, start } from "../../host/program.ts";
import { CHANNEL_FD } from "./channel.ts";
import { endScriptProcesses, guardAgainstOrphaning, killScript, marked, newMarker } from "./guard.ts";
import { MAX_OUTPUT_BYTES } from "./limits.ts";

export type Limit = "timeout" | "output" | "memory";

/** How one engine is started. */
export interface Launch {
  command: readonly string[];
  input?: string;
  /** Takes over the parent's end of a socket that the process has as `CHANNEL_FD`. */
  serve?(descriptor: number): Disposable;
}

export interface Supervision {
  cwd?: string;
  env: Environment;
  /** Gives the process our own standard streams and terminal, in place of capturing its output. */
  attached: boolean;
  timeoutMs?: number;
  memoryBytes: number;
  signal: AbortSignal;
}

export interface Ending {
  exitCode: number;
  stdout: string;
  stderr: string;
  /** The limit that the process was killed for passing. */
  stopped?: Limit;
}

const MEMORY_CHECK_MS = 100;
const DRAIN_TURNS = 10;
const DRAIN_TURN_MS = 50;

/** Collects a stream up to the cap. */
class Capture {
  readonly drained: Promise<void>;
  private readonly chunks: Uint8Array[] = [];
  private readonly reader?: ReadableStreamDefaultReader<Uint8Array>;
  private size = 0;

  constructor(stream: ReadableStream<Uint8Array> | undefined, onOverflow: () => void) {
    this.reader = stream?.getReader();
    this.drained = this.read(onOverflow);
  }

  private async read(onOverflow: () => void): Promise<void> {
    while (this.size <= MAX_OUTPUT_BYTES) {
      const chunk = (await this.reader?.read())?.value;
      if (!chunk) return;
      this.chunks.push(chunk);
      this.size += chunk.length;
    }
    onOverflow();
  }

  async finish(): Promise<string> {
    await this.reader?.cancel();
    const bytes = Buffer.concat(this.chunks).subarray(0, MAX_OUTPUT_BYTES);
    // Streaming holds back a character that the cap has cut in two.
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes, {
      stream: this.size > MAX_OUTPUT_BYTES,
    });
  }
}

async function residentBytes(pid: number): Promise<number> {
  const found = readProcess(pid) ?? (await hostProcessTable().list()).find((entry) => entry.pid === pid);
  return found?.rssBytes ?? 0;
}

/**
 * A daemon that has left the script's group may hold its streams open for ever. The wait counts turns of
 * the event loop, since on a busy host one long timer can fire before waiting output has been read.
 */
async function drain(captures: readonly Capture[]): Promise<void> {
  const drained = Promise.all(captures.map((capture) => capture.drained));
  for (let turn = 0; turn < DRAIN_TURNS; turn++) {
    if (await Promise.race([drained, Bun.sleep(DRAIN_TURN_MS)])) return;
  }
}

/** Runs a script's process within its limits. Passing one, or cancellation, ends all that it started. */
export async function supervise(launch: Launch, options: Supervision): Promise<Ending> {
  const { cwd, env, attached, timeoutMs, memoryBytes, signal } = options;
  signal.throwIfAborted();
  const marker = newMarker();
  const output = attached ? "inherit" : "pipe";
  const input = launch.input === undefined ? (attached ? "inherit" : "ignore") : Buffer.from(launch.input);
  const child = start(launch.command, {
    cwd,
    env: marked(env, marker),
    stdio: [input, output, output, launch.serve ? "socket-fd" : "ignore"],
    detached: !attached,
  });

  let stopped: Limit | undefined;
  let descendants: Promise<ProcessInfo[]> | undefined;
  const kill = (): void => {
    descendants ??= killScript(child.pid);
  };
  const stop = (limit: Limit): void => {
    stopped ??= limit;
    kill();
  };
  const checkMemory = async (): Promise<void> => {
    if ((await residentBytes(child.pid).catch(() => 0)) > memoryBytes) stop("memory");
  };

  using _guard = guardAgainstOrphaning(child.pid, marker);
  using _channel = launch.serve?.(Number(child.stdio[CHANNEL_FD]));
  const stdout = new Capture(child.stdout, () => stop("output"));
  const stderr = new Capture(child.stderr, () => stop("output"));
  const memoryTimer = setInterval(checkMemory, MEMORY_CHECK_MS);
  const deadline = timeoutMs && setTimeout(stop, timeoutMs, "timeout");
  signal.addEventListener("abort", kill);

  const exitCode = await child.exited;
  signal.removeEventListener("abort", kill);
  clearInterval(memoryTimer);
  clearTimeout(deadline);
  // Background jobs would otherwise outlive the call, with nobody left to read their output.
  if (!attached) signalGroup(child.pid, "SIGKILL");
  if (descendants || child.signalCode) await endScriptProcesses(marker, await descendants);
  await drain([stdout, stderr]);
  const ending = { exitCode, stdout: await stdout.finish(), stderr: await stderr.finish(), stopped };
  signal.throwIfAborted();
  return ending;
}
