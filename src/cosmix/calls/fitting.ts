import { rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder, writeAtomically } from "../../host/files.ts";
import type { Environment } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import type { Operation } from "../../operation/operation.ts";
import { logFolder } from "../logs/folder.ts";

/** Claude Code takes a reply of at most 50,000 characters. A failure has its text and its data, which share this. */
const MOST_CHARACTERS = 45_000;
const KEPT_REPLIES = 20;
/** No tool's own result has this many fields, so a map that has is data. */
const FEWEST_ENTRIES = 20;

/** The start says what it is, and the end how it came out. */
function cutText(text: string, most: number): string {
  if (text.length <= most) return text;
  const half = most >> 1;
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${text.slice(-half)}`.toWellFormed();
}

/** It keeps its shape. No text in it is longer than `most`, and no list has more than a share of that. */
function cut(value: unknown, most: number): unknown {
  const count = Math.max(1, most >> 4);
  if (typeof value === "string") return cutText(value, most);
  if (Array.isArray(value)) return value.slice(0, count).map((item) => cut(item, most));
  if (typeof value !== "object" || value === null || JSON.isRawJSON(value)) return value;
  const entries = Object.entries(value).slice(0, Math.max(FEWEST_ENTRIES, count));
  return Object.fromEntries(entries.map(([name, field]) => [cutText(name, most), cut(field, most)]));
}

function sizeOf(value: unknown): number {
  return (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).length;
}

function fitted<T>(value: T, room: number): T {
  let result: unknown = value;
  for (let most = room; sizeOf(result) > room && most > 16; most = Math.floor(most * 0.8)) result = cut(value, most);
  return result as T;
}

/** Returns a sentence that says where the whole reply is. */
function keepWhole(env: Environment, tool: string, reply: unknown): string {
  const folder = join(logFolder(env), "replies");
  const path = join(folder, `${Date.now()}-${tool}-${crypto.randomUUID().slice(0, 4)}.txt`);
  try {
    writeAtomically(path, typeof reply === "string" ? reply : JSON.stringify(reply, null, 1), { mode: 0o600 });
    for (const name of listFolder(folder).sort().slice(0, -KEPT_REPLIES)) rmSync(join(folder, name), { force: true });
    return `This reply was cut to fit. All of it is in ${path}`;
  } catch (error) {
    return `This reply was cut to fit, and could not be saved whole (${messageOf(error)}). Ask for less.`;
  }
}

export function withFittedReplies<Context>(operation: Operation<Context>, env: Environment): Operation<Context> {
  function fitFailure(error: unknown): never {
    const output = error instanceof FailedWith ? error.output : undefined;
    if (!(error instanceof Error) || error.message.length + sizeOf(output) <= MOST_CHARACTERS) throw error;
    const room = output === undefined ? MOST_CHARACTERS : MOST_CHARACTERS / 2;
    error.message = `${fitted(error.message, room)}\n${keepWhole(env, operation.name, output ?? error.message)}`;
    throw output === undefined ? error : new FailedWith(fitted(output, room), error.message);
  }
  return {
    ...operation,
    async run(input, context, call) {
      const output = await Promise.try(() => operation.run(input, context, call)).catch(fitFailure);
      if (sizeOf(output) <= MOST_CHARACTERS) return output;
      const note = keepWhole(env, operation.name, output);
      if (typeof output === "string") return `${fitted(output, MOST_CHARACTERS)}\n${note}`;
      call.warn?.(note);
      return fitted(output, MOST_CHARACTERS);
    },
  };
}
