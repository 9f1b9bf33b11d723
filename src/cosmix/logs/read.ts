import { type FileHandle, open } from "node:fs/promises";
import { MAX_CONTENT_BYTES } from "../reply-limit.ts";

export const MAX_PATTERN_LENGTH = 1024;

const NEWLINE = 0x0a;
const BLOCK_BYTES = 256 * 1024;
/** The pieces of a line longer than a block overlap by this, so that no match falls between two. */
const OVERLAP_BYTES = MAX_PATTERN_LENGTH * 4;
/** Left to itself, the collector lets about 70 MB of dead blocks pile up, and the process keeps that size. */
const BLOCKS_PER_COLLECTION = 32;
const EXCERPT_LENGTH = 8192;

/** Lines in the file's order. */
export interface Found {
  lines: string[];
  /** The size limit left earlier lines out. */
  truncated: boolean;
}

async function readRange(file: FileHandle, into: Buffer, start: number, end: number): Promise<Buffer> {
  const { bytesRead } = await file.read(into, 0, end - start, start);
  return into.subarray(0, bytesRead);
}

function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

/** Reads at most the last mebibyte, whatever the size of the file. */
export async function tail(path: string, count: number): Promise<Found> {
  await using file = await open(path);
  const { size } = await file.stat();
  const start = Math.max(0, size - MAX_CONTENT_BYTES);
  const bytes = await readRange(file, Buffer.allocUnsafe(size - start), start, size);

  let boundary = bytes.at(-1) === NEWLINE ? bytes.length - 1 : bytes.length;
  let wanted = count;
  for (; wanted > 0 && boundary >= 0; wanted--) {
    const previous = bytes.subarray(0, boundary).lastIndexOf(NEWLINE);
    // Part of a line is shown only where there would otherwise be nothing.
    if (previous < 0 && start > 0 && wanted < count) break;
    boundary = previous;
  }
  const text = new TextDecoder().decode(bytes.subarray(boundary + 1)).replace(/\r?\n$/, "");
  return { lines: linesOf(text), truncated: start > 0 && (wanted > 0 || boundary < 0) };
}

interface Block {
  text: string;
  /** A line longer than a block comes in pieces. */
  startsMidLine: boolean;
  endsMidLine: boolean;
}

async function* blocksFromEnd(file: FileHandle): AsyncGenerator<Block> {
  const buffer = Buffer.allocUnsafe(BLOCK_BYTES);
  const decoder = new TextDecoder();
  let end = (await file.stat()).size;
  let endsMidLine = false;
  for (let blocks = 1; end > 0; blocks++) {
    if (blocks % BLOCKS_PER_COLLECTION === 0) Bun.gc(true);
    const start = Math.max(0, end - BLOCK_BYTES);
    const bytes = await readRange(file, buffer, start, end);
    const boundary = start === 0 ? -1 : bytes.indexOf(NEWLINE);
    const startsMidLine = start > 0 && boundary < 0;
    yield { text: decoder.decode(bytes.subarray(boundary + 1)), startsMidLine, endsMidLine };
    end = start + (startsMidLine ? OVERLAP_BYTES : boundary);
    endsMidLine = startsMidLine;
  }
}

function excerpt({ text, startsMidLine, endsMidLine }: Block, matchAt: number): string {
  const start = text.length > EXCERPT_LENGTH ? Math.max(0, matchAt - EXCERPT_LENGTH / 2) : 0;
  const end = start + EXCERPT_LENGTH;
  const before = startsMidLine || start > 0 ? "…" : "";
  const after = endsMidLine || end < text.length ? "…" : "";
  return before + text.slice(start, end).toWellFormed() + after;
}

async function* matchesFromEnd(file: FileHandle, pattern: string, signal: AbortSignal): AsyncGenerator<string> {
  const matcher = new RegExp(RegExp.escape(pattern), "iu");
  let longLineMatched = false;
  for await (const block of blocksFromEnd(file)) {
    signal.throwIfAborted();
    const lines = matcher.test(block.text) ? linesOf(block.text.replace(/\r$/, "")).reverse() : [];
    for (const [index, text] of lines.entries()) {
      const matchAt = text.search(matcher);
      const endsMidLine = index === 0 && block.endsMidLine;
      if (matchAt >= 0 && !(endsMidLine && longLineMatched)) yield excerpt({ ...block, text, endsMidLine }, matchAt);
    }
    longLineMatched = block.startsMidLine && (longLineMatched || lines.length > 0);
  }
}

/** The last lines that hold a text, in any case. It reads backwards, a block at a time, and stops at `limit`. */
export async function search(path: string, pattern: string, limit: number, signal: AbortSignal): Promise<Found> {
  await using file = await open(path);
  const lines: string[] = [];
  let size = 0;
  for await (const line of matchesFromEnd(file, pattern, signal)) {
    size += Buffer.byteLength(line) + 1;
    if (size > MAX_CONTENT_BYTES) break;
    // A copy, since a slice would keep its whole block in memory.
    lines.push(Buffer.from(line).toString());
    if (lines.length === limit) break;
  }
  return { lines: lines.reverse(), truncated: size > MAX_CONTENT_BYTES };
}
