import { linkSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../host/files.ts";
import { appendLine, readLines } from "../../host/json-lines.ts";
import { errnoOf } from "../../host/refusal.ts";
import type { Message } from "../contract/shapes.ts";
import {
  isOutboxEntry,
  isParcelFate,
  type OutboxEntry,
  type ParcelFate,
  type Statement,
} from "../model/outbox-entries.ts";

/** The files through which an agent and the engine talk. The agent writes only within `outbox/`. */

export const OUTBOX_EVENTS = "events.jsonl";

export function outboxOf(folder: string): string {
  return join(folder, "outbox");
}

/** The supervisor holds this lock for as long as it reads the session's outbox. */
export function readerLockOf(folder: string): string {
  return join(folder, "supervised.lock");
}

/** A sandboxed agent's MCP server holds this lock, since its process id means nothing outside. */
export function serverLockOf(folder: string): string {
  return join(folder, "server.lock");
}

function eventsPath(folder: string): string {
  return join(outboxOf(folder), OUTBOX_EVENTS);
}

export function appendToOutbox(folder: string, statement: Statement): void {
  appendLine(eventsPath(folder), { id: crypto.randomUUID(), at: Date.now(), ...statement });
}

/** The entries from `offset` on. Lines that make no sense are passed over, and so is a link or pipe in the file's place. */
export function readOutbox(folder: string, offset: number): { entries: OutboxEntry[]; offset: number } {
  const file = lstatSync(eventsPath(folder), { throwIfNoEntry: false });
  if (!file?.isFile() || file.size <= offset) return { entries: [], offset };
  const read = readLines<Record<string, unknown>>(eventsPath(folder), offset);
  return { entries: read.records.filter(isOutboxEntry), offset: read.offset };
}

/** The folder itself stays, since a watch on it would otherwise go silent. */
export function emptyOutbox(folder: string): void {
  rmSync(eventsPath(folder), { force: true, recursive: true });
  mkdirSync(outboxOf(folder), { recursive: true });
}

function fatePath(folder: string, parcel: string): string {
  return join(outboxOf(folder), `parcel-${parcel}.json`);
}

/** Returns false if the parcel's fate was decided already. A link appears whole, and only one caller can make it. */
export function decideFate(folder: string, parcel: string, fate: ParcelFate): boolean {
  const draft = join(outboxOf(folder), `${crypto.randomUUID()}.tmp`);
  mkdirSync(outboxOf(folder), { recursive: true });
  writeFileSync(draft, JSON.stringify(fate), { flag: "wx" });
  try {
    linkSync(draft, fatePath(folder, parcel));
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}

/** A fate that makes no sense counts as withdrawn, so the parcel's messages are offered again. */
export function readFate(folder: string, parcel: string): ParcelFate | undefined {
  const file = lstatSync(fatePath(folder, parcel), { throwIfNoEntry: false });
  if (!file) return undefined;
  const fate = file.isFile() ? readJsonIfWhole(fatePath(folder, parcel)) : undefined;
  return isParcelFate(fate) ? fate : { is: "withdrawn" };
}

/** The messages in the open parcel, which the engine writes and the agent only reads. */
export interface Offer {
  parcel: string;
  messages: Message[];
}

export function writeOffer(folder: string, offer: Offer): void {
  writeJson(join(folder, "offer.json"), offer);
}

export function readOffer(folder: string): Offer | undefined {
  return readJsonIfWhole(join(folder, "offer.json"));
}
