import { closeSync, constants, existsSync, mkdirSync, mkdtempSync, openSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { run, start } from "./program.ts";
import { errnoOf } from "./refusal.ts";

const MEGABYTE = 1_000_000;

/** In bytes. A log that would pass `most` is cut down to its `head` and its `end`. */
export const LOG_LIMITS = { most: 8 * MEGABYTE, head: 2 * MEGABYTE, end: 2 * MEGABYTE, tail: 6000 };

/**
 * Copies its input to the file on descriptor 3, within the limits, until the last writer is gone. It answers `question`,
 * when that comes in its input, with the latest output. It runs from its own source text, so it may use no outer name.
 */
function keepLog(limits: typeof LOG_LIMITS, question: string): void {
  const fs = process.getBuiltinModule("node:fs");
  const [input, answer, log] = [0, 1, 3];
  const gap = Buffer.from("\n[… output was left out here …]\n");
  // As large as a pipe can be, so that no read ends in the middle of the question.
  const buffer = Buffer.alloc(1024 * 1024);
  let size = 0;
  let latest = Buffer.alloc(0);

  function append(bytes: Buffer): void {
    latest = Buffer.concat([latest, bytes]).subarray(-limits.tail - 1);
    try {
      if (size + bytes.length > limits.most) {
        const end = Buffer.alloc(limits.end);
        fs.readSync(log, end, 0, end.length, size - end.length);
        size = limits.head + fs.writeSync(log, Buffer.concat([gap, end]), 0, gap.length + end.length, limits.head);
        fs.ftruncateSync(log, size);
      }
      size += fs.writeSync(log, bytes, 0, bytes.length, size);
    } catch {
      // A full disk costs the log, and must not end the command with a broken pipe.
    }
  }

  for (let count = fs.readSync(input, buffer); count > 0; count = fs.readSync(input, buffer)) {
    const bytes = buffer.subarray(0, count);
    const asked = bytes.indexOf(question);
    append(asked < 0 ? bytes : bytes.subarray(0, asked));
    if (asked < 0) continue;
    try {
      fs.writeSync(answer, latest);
      fs.closeSync(answer);
    } catch {
      // Whoever asked has died, and a service may still be writing.
    }
    append(bytes.subarray(asked + question.length));
  }
}

/** A real pipe. Those of `Bun.spawn` are sockets, which a script cannot open as /dev/stderr. */
async function openPipe(): Promise<{ reader: number; writer: number }> {
  const folder = mkdtempSync(join(tmpdir(), "cosaw-log-"));
  const path = join(folder, "pipe");
  try {
    const made = await run(["mkfifo", path], { env: { PATH: `${process.env.PATH}:/usr/bin:/bin` } });
    if (made.code !== 0) throw new Error(`A pipe for the log could not be made: ${made.stderr.trim()}`);
    // Opening one end waits for the other, unless something holds that already.
    const holder = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writer = openSync(path, "w");
    const reader = openSync(path, "r");
    closeSync(holder);
    return { reader, writer };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export interface Log {
  /** The descriptor for commands to write to. */
  output: number;
  /** Adds the last words, and returns the end of all that was written before them and with them. */
  finish(lastWords: string): Promise<string>;
}

/** The keeper is a process of its own, so that a service which writes to the log outlives this one. */
export async function openLog(path: string): Promise<Log> {
  mkdirSync(dirname(path), { recursive: true });
  // An earlier run's service may still be writing to the old file.
  rmSync(path, { force: true });
  const { reader, writer } = await openPipe();
  const file = openSync(path, "w+", 0o600);
  const question = crypto.randomUUID();
  const source = `(${keepLog})(${JSON.stringify(LOG_LIMITS)}, "${question}")`;
  // An upgrade may have moved the program from under a supervisor that is still running.
  const self = existsSync(process.execPath) ? process.execPath : "/proc/self/exe";
  const keeper = start([self, "--no-env-file", "--config=/dev/null", "--eval", source], {
    cwd: "/",
    // This makes a compiled program act as plain Bun.
    env: { BUN_BE_BUN: "1" },
    stdio: [reader, "pipe", "ignore", file],
    detached: true,
  });
  keeper.unref();
  closeSync(reader);
  closeSync(file);

  async function finish(lastWords: string): Promise<string> {
    try {
      writeSync(writer, lastWords);
      writeSync(writer, question);
    } catch (error) {
      if (errnoOf(error) !== "EPIPE") throw error;
      return `[The process that kept the log was killed.]${lastWords}`;
    } finally {
      closeSync(writer);
    }
    const latest = await keeper.stdout.bytes();
    const text = Bun.stripANSI(Buffer.from(latest).toString());
    return (latest.length > LOG_LIMITS.tail ? `…${text.slice(1)}` : text).trimEnd();
  }
  return { output: writer, finish };
}
