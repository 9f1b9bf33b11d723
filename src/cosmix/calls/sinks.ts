import { appendFileSync, existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { withLock } from "../../host/flock.ts";
import type { Environment } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import { logFolder } from "../logs/folder.ts";

/** Takes one line of the log. It never throws and never waits: logging must not fail or stall a call. */
export type Sink = (line: string) => void;

const IDENTIFIER = "cosmix-mcp";
const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_UNREAD_BYTES = 1024 * 1024;
const JOURNAL_SOCKET = "/run/systemd/journal/stdout";
/** Identifier, unit, priority (info), then level prefixes and three kinds of forwarding, all off. */
const JOURNAL_GREETING = `${IDENTIFIER}\n\n6\n0\n0\n0\n0\n`;

function stamped(line: string): string {
  return `${new Date().toISOString()} ${IDENTIFIER}[${process.pid}] ${line}\n`;
}

function writeUnlessBackedUp(stream: Writable, text: string): void {
  if (stream.writable && stream.writableLength < MAX_UNREAD_BYTES) stream.write(text);
}

function stderrSink(): Sink {
  process.stderr.on("error", () => {});
  return (line) => writeUnlessBackedUp(process.stderr, stamped(line));
}

/** Every session of one user appends to the same file. One older generation is kept. */
function fileSink(folder: string, complain: Sink): Sink {
  const path = join(folder, `${IDENTIFIER}.log`);
  // This sorts before the live file, which the bare name must keep meaning to log_tail.
  const previous = join(folder, `${IDENTIFIER}.1.log`);
  const isFull = (): boolean => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) >= MAX_FILE_BYTES;
  const rotate = (): void => {
    if (isFull()) renameSync(path, previous);
  };
  let complained = false;
  return (line) => {
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      if (isFull()) withLock(join(folder, `.${IDENTIFIER}.lock`), rotate);
      appendFileSync(path, stamped(line), { mode: 0o600 });
    } catch (error) {
      if (!complained) complain(`cannot write ${path} (${messageOf(error)}). Set COSMIX_LOG_DIR to a writable folder.`);
      complained = true;
    }
  };
}

/** The stream protocol that `systemd-cat` speaks. After journald restarts, the next line connects again. */
function journalSink(path: string): Sink {
  let socket: Socket | undefined;
  return (line) => {
    if (!socket?.writable) {
      if (!existsSync(path)) return;
      // journald closes its own half of a stream as soon as it accepts one.
      socket = connect({ path, allowHalfOpen: true }).on("error", () => {});
      socket.write(JOURNAL_GREETING);
    }
    writeUnlessBackedUp(socket, `${line}\n`);
  };
}

/** Writes to standard error, the user's log file, and journald where there is one. */
export function openLog(env: Environment): Sink {
  const stderr = stderrSink();
  const sinks = [stderr, fileSink(logFolder(env), stderr), journalSink(env.COSMIX_JOURNAL_SOCKET || JOURNAL_SOCKET)];
  return (line) => {
    for (const sink of sinks) sink(line);
  };
}
