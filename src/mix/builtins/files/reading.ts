import { fstatSync, readFileSync, readSync } from "node:fs";
import type { ScriptHost } from "../../host.ts";
import { checkSize } from "../../values/bytes.ts";
import { decodeUtf8, linesOf, withoutByteOrderMark } from "../../values/unicode.ts";
import { MixBytes, MixList } from "../../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, MANY, takes } from "../builtin.ts";
import { onPath, openFile } from "./on-path.ts";

export const BLOCK_BYTES = 64 * 1024;
export const NEWLINE = 0x0a;

export function readUtf8(args: Arguments, host: ScriptHost): string {
  return onPath(args, host, (path) => decodeUtf8(readFileSync(path)));
}

/** What `read` gives, a block at a time, until its end or the limit. */
export function* blocksFrom(read: (buffer: Buffer) => number, limit = MANY): Generator<Buffer> {
  for (let left = limit; left > 0; ) {
    const block = Buffer.allocUnsafe(Math.min(left, BLOCK_BYTES));
    const length = read(block);
    if (length === 0) return;
    left -= length;
    yield block.subarray(0, length);
  }
}

export function* blocksOf(path: string, limit = MANY): Generator<Buffer> {
  using file = openFile(path, "r");
  yield* blocksFrom((block) => readSync(file.descriptor, block), limit);
}

/** Stops at the size of the largest value, since a device or a pipe may have no end. */
export function gather(blocks: Iterable<Buffer>): Buffer {
  const kept: Buffer[] = [];
  let size = 0;
  for (const block of blocks) {
    size += block.length;
    checkSize(size);
    kept.push(Buffer.from(block));
  }
  return Buffer.concat(kept);
}

function* newlinesIn(block: Buffer): Generator<number> {
  for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE, at + 1)) yield at;
}

function fileLines(bytes: Buffer, fromStart = true): string[] {
  const text = decodeUtf8(bytes);
  return linesOf(fromStart ? withoutByteOrderMark(text) : text);
}

function* blocksOfFirstLines(path: string, count: number): Generator<Buffer> {
  let left = count;
  for (const block of blocksOf(path, count === 0 ? 0 : MANY)) {
    const ends = [...newlinesIn(block)];
    const last = ends[left - 1];
    yield last === undefined ? block : block.subarray(0, last + 1);
    if (last !== undefined) return;
    left -= ends.length;
  }
}

function lastLines(path: string, count: number): string[] {
  using file = openFile(path, "r");
  const { size } = fstatSync(file.descriptor);
  if (count === 0) return [];
  // A pipe or a file in /proc does not know its size.
  if (size === 0) return fileLines(readFileSync(file.descriptor)).slice(-count);
  for (let length = Math.min(BLOCK_BYTES, size); ; length = Math.min(length * 2, size)) {
    checkSize(length);
    const room = Buffer.allocUnsafe(length);
    const end = room.subarray(0, readSync(file.descriptor, room, 0, length, size - length));
    const before = [...newlinesIn(end.subarray(0, -1))].at(-count);
    if (before !== undefined) return fileLines(end.subarray(before + 1), false);
    if (length === size) return fileLines(end);
  }
}

function countLines(path: string): number {
  let count = 0;
  let lastByte: number | undefined = NEWLINE;
  for (const block of blocksOf(path)) {
    count += [...newlinesIn(block)].length;
    lastByte = block.at(-1);
  }
  return lastByte === NEWLINE ? count : count + 1;
}

function someLines(read: (path: string, count: number) => string[]): Builtin {
  return takes([1, 2], (args, host) => {
    const count = args.has(1) ? args.integerWithin(1, 0) : 10;
    return new MixList(onPath(args, host, (path) => read(path, count)));
  });
}

export const READING: BuiltinTable = {
  read_file: takes(1, readUtf8),
  read_lines: takes(1, (args, host) => new MixList(onPath(args, host, (path) => fileLines(readFileSync(path))))),
  read_file_bytes: takes([1, 2], (args, host) => {
    const limit = args.values.length > 1 ? args.integerWithin(1, 0) : MANY;
    return new MixBytes(onPath(args, host, (path) => gather(blocksOf(path, limit))));
  }),
  head: someLines((path, count) => fileLines(gather(blocksOfFirstLines(path, count)))),
  tail: someLines(lastLines),
  line_count: takes(1, (args, host) => onPath(args, host, countLines)),
};
