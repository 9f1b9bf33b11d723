import { readSync } from "node:fs";
import { readBlocking, writeBlocking } from "../../host/blocking.ts";
import { errnoOf } from "../../host/refusal.ts";
import { Abort, MixError } from "../../mix/error.ts";
import type { BusOutcome, Stream } from "../../mix/host.ts";
import { systemReason } from "../../mix/paths.ts";
import { runScript } from "../../mix/script.ts";
import { type Answer, CHANNEL_FD, type Job, MARKER_PREFIX, type Request, RUNNER_COMMAND } from "./channel.ts";

const NEWLINE = 0x0a;
/** What a shell reports for a program that SIGPIPE ended. */
const EXIT_BROKEN_PIPE = 141;

/** The parent sends one line and then waits, so a read never runs into the next. */
function receive<Message>(): Message {
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== NEWLINE) {
    const buffer = Buffer.allocUnsafe(64 * 1024);
    const length = readSync(CHANNEL_FD, buffer);
    if (length === 0) process.exit(EXIT_BROKEN_PIPE);
    chunks.push(buffer.subarray(0, length));
  }
  return JSON.parse(Buffer.concat(chunks).toString()) as Message;
}

function ask(request: Request): BusOutcome {
  writeBlocking(CHANNEL_FD, `${JSON.stringify(request)}\n`);
  const answer = receive<Answer>();
  if ("refused" in answer) throw new MixError(answer.refused);
  return answer;
}

function writeBytes(stream: Stream, bytes: string | Uint8Array): void {
  writeBlocking(stream === "stdout" ? 1 : 2, bytes);
}

/** Unbuffered, so that output keeps its order with that of commands, and survives a kill. */
function write(stream: Stream, text: string): void {
  try {
    writeBytes(stream, text);
  } catch (error) {
    if (errnoOf(error) === "EPIPE") throw new Abort(EXIT_BROKEN_PIPE);
    throw new MixError(`cannot write to ${stream}: ${systemReason(error)}`, "IO_WRITE_FAILED");
  }
}

function runJob({ script, name, args }: Job): number {
  const { exitCode, failure } = runScript(script, {
    name,
    args,
    cwd: process.cwd(),
    env: process.env,
    markers: Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith(MARKER_PREFIX))),
    write,
    writeBytes,
    read: (buffer) => readBlocking(0, buffer),
    bus: {
      send: (message, timeoutMs) => ask({ kind: "send", message, timeoutMs }),
      emit: (message) => ask({ kind: "emit", message }),
    },
  });
  if (failure) ask({ kind: "failed", failure });
  return exitCode;
}

async function endOrphanedScript(marker: string, pid: number): Promise<void> {
  const { endScriptProcesses, killScript } = await import("./guard.ts");
  await endScriptProcesses(marker, await killScript(pid));
}

/** Runs the script that the parent sends or, given a marker and an id, ends the script of a parent that has died. */
export async function runMixChild(): Promise<void> {
  const [marker, pid] = process.argv.slice(process.argv.indexOf(RUNNER_COMMAND) + 1);
  if (marker) await endOrphanedScript(marker, Number(pid));
  else process.exitCode = runJob(receive<Job>());
}
