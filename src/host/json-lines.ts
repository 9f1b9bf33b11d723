import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { unlessMissing } from "./files.ts";
import { lockDescriptor } from "./flock.ts";

const NEWLINE = 0x0a;
const FIRST_TAIL_BYTES = 32 * 1024;

function readRange(descriptor: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, end - start));
  return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
}

function withFile<T>(path: string, flags: string, use: (descriptor: number, size: number) => T): T {
  const descriptor = openSync(path, flags);
  try {
    if (flags !== "r") lockDescriptor(descriptor, path);
    return use(descriptor, fstatSync(descriptor).size);
  } finally {
    closeSync(descriptor);
  }
}

/** Appends one record under the file's own flock, and returns the offset at which its line ends. */
export function appendLine(path: string, record: object): number {
  mkdirSync(dirname(path), { recursive: true });
  return withFile(path, "a+", (descriptor, size) => {
    // A writer killed mid-line leaves no newline, and this record would be lost in that fragment.
    const torn = size > 0 && readRange(descriptor, size - 1, size)[0] !== NEWLINE;
    const line = Buffer.from(`${torn ? "\n" : ""}${JSON.stringify(record)}\n`);
    appendFileSync(descriptor, line);
    return size + line.length;
  });
}

function parseLines<T>(text: string): T[] {
  const records: T[] = [];
  for (const line of text.split("\n")) {
    if (!line.startsWith("{")) continue;
    try {
      records.push(JSON.parse(line) as T);
    } catch {
      // A torn line was never acknowledged to its writer, so skipping it loses nothing.
    }
  }
  return records;
}

export interface LinesRead<T> {
  records: T[];
  /** Where the next read continues: the end of the last whole line. */
  offset: number;
}

export function readLines<T>(path: string, offset = 0): LinesRead<T> {
  const bytes = unlessMissing(() => withFile(path, "r", (file, size) => readRange(file, offset, size)));
  const whole = (bytes?.lastIndexOf(NEWLINE) ?? -1) + 1;
  return { records: parseLines<T>(bytes?.toString("utf8", 0, whole) ?? ""), offset: offset + whole };
}

/** The last `count` matching records, at a cost set by how far back they lie, not by the file's size. */
export function readLastLines<T>(path: string, count: number, matches: (record: T) => boolean = () => true): T[] {
  const readTail = (descriptor: number, size: number): T[] => {
    for (let span = FIRST_TAIL_BYTES; ; span *= 4) {
      const start = Math.max(0, size - span);
      const bytes = readRange(descriptor, start, size);
      const first = start === 0 ? 0 : bytes.indexOf(NEWLINE) + 1;
      const records = parseLines<T>(bytes.toString("utf8", first, bytes.lastIndexOf(NEWLINE) + 1)).filter(matches);
      if (records.length >= count || start === 0) return records.slice(Math.max(0, records.length - count));
    }
  };
  return unlessMissing(() => withFile(path, "r", readTail)) ?? [];
}
