import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { errnoOf, Refusal } from "./refusal.ts";

/** Runs a file operation for which absence is an ordinary answer. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** A text file as a person saved it: UTF-8, with or without a byte order mark. */
export function readText(path: string): string | undefined {
  return unlessMissing(() => new TextDecoder().decode(readFileSync(path)));
}

function parseIfWhole<T>(text: string): T | undefined {
  try {
    return (JSON.parse(text) as T) ?? undefined;
  } catch {
    return undefined;
  }
}

/** A JSON file that this program wrote, and whose shape it therefore knows. If it is damaged, the error names it. */
export function readJson<T>(path: string, remedy = "Restore it or delete it, and try again."): T | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const content = parseIfWhole<T>(text);
  if (content !== undefined) return content;
  throw new Refusal("conflict", `${path} is ${text ? "not valid JSON" : "empty"}. It is untouched. ${remedy}`);
}

/** For a file that can be rebuilt or done without: one that a power cut left empty or torn reads as absent. */
export function readJsonIfWhole<T>(path: string): T | undefined {
  return parseIfWhole(readText(path) ?? "");
}

export function isDamagedJson(path: string): boolean {
  const text = readText(path);
  return text !== undefined && parseIfWhole(text) === undefined;
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => readdirSync(path).sort()) ?? [];
}

/** The files anywhere below a folder, by their paths within it. Links are not followed. */
export function listFiles(folder: string): string[] {
  return unlessMissing(() => [...new Bun.Glob("**").scanSync(folder)].sort()) ?? [];
}

export interface WriteOptions {
  mode?: number;
  /** Reach the disk before the rename, so that a power cut cannot leave the file empty. */
  durable?: boolean;
}

/** Readers see the old content or the new, never part of either. */
export function writeAtomically(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const draft = `${path}.${process.pid}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, content, { mode: options.mode, flush: options.durable });
  renameSync(draft, path);
}

export function writeJson(path: string, value: unknown, options?: WriteOptions): void {
  writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`, options);
}
