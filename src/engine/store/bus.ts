import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, readText, writeAtomically, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { appendLine, readLastLines, readLines } from "../../host/json-lines.ts";
import type { Message } from "../contract/shapes.ts";
import type { Role } from "../model/task.ts";

/** The main session's mailbox, whether COSAW started that session or it is a person's own. */
export const MAIN = "main";
/** The sender of the engine's own instructions. */
export const ENGINE = "cosaw";

export type Draft = Omit<Message, "id" | "at">;

export interface Unread {
  messages: Message[];
  /** Where in the inbox they begin and end. */
  from: number;
  to: number;
}

export interface Registration {
  role: Role;
  phase?: string;
}

/** Progress reports are worth reading, but not worth waking an idle session for. */
export function wantsAttention({ kind }: Message): boolean {
  return kind === "message" || kind === "blocked" || kind === "instruction";
}

/** A person or the main session wrote it. Unlike the engine's instructions, it outlives the conversation that read it. */
export function isFromPerson({ kind }: Message): boolean {
  return kind === "message";
}

/** A keyed message's id is made from its key, so the inbox itself shows whether it has been sent. */
export function idFor(key: string, recipient: string): string {
  return Bun.randomUUIDv5(`${recipient}/${key}`, "url");
}

/** A workflow's bus: plain files, so it opens no port and works across a container's mount. */
export class Bus {
  constructor(private readonly workflowFolder: string) {}

  private path(...parts: string[]): string {
    return join(this.workflowFolder, "bus", ...parts);
  }

  private inbox(recipient: string): string {
    return this.path("inbox", `${recipient}.jsonl`);
  }

  private cursor(recipient: string): string {
    return join(this.workflowFolder, "local", "cursors", recipient);
  }

  private asideMarker(id: string): string {
    return this.path("aside", `${encodeURIComponent(id)}.json`);
  }

  registry(): Record<string, Registration> {
    return readJsonIfWhole(this.path("registry.json")) ?? {};
  }

  register(session: string, registration: Registration | undefined): void {
    withLock(join(this.workflowFolder, "local", "registry.lock"), () => {
      writeJson(this.path("registry.json"), { ...this.registry(), [session]: registration });
    });
  }

  /** Returning is the acknowledgement: by then the message is in the audit log and the inbox. */
  send(draft: Draft, id: string = crypto.randomUUID()): Message {
    const message: Message = { id, at: new Date().toISOString(), ...draft };
    appendLine(this.path("audit.jsonl"), message);
    appendLine(this.inbox(message.to), message);
    return message;
  }

  /** The message that has been sent to the recipient under this key, if any. */
  sentUnder(key: string, recipient: string): Message | undefined {
    const id = idFor(key, recipient);
    return this.since(recipient, 0).find((message) => message.id === id);
  }

  /** Returns false, and sends nothing, if the key has been used. The caller's lock keeps two users of a key apart. */
  sendOnce(key: string, draft: Draft): boolean {
    if (this.sentUnder(key, draft.to)) return false;
    this.send(draft, idFor(key, draft.to));
    return true;
  }

  /** One recipient's messages, or everybody's. Reading them here does not count as delivery. */
  read(limit: number, recipient?: string): Message[] {
    return readLastLines(recipient ? this.inbox(recipient) : this.path("audit.jsonl"), limit);
  }

  /** How far the recipient has got in its inbox. */
  position(recipient: string): number {
    return Number(readText(this.cursor(recipient)) ?? 0);
  }

  unread(recipient: string, from = this.position(recipient)): Unread {
    const size = statSync(this.inbox(recipient), { throwIfNoEntry: false })?.size ?? 0;
    if (size <= from) return { messages: [], from, to: from };
    const { records, offset } = readLines<Message>(this.inbox(recipient), from);
    return { messages: records.filter(({ id }) => !this.isSetAside(id)), from, to: offset };
  }

  /** Every message from a place in an inbox on, also those that are set aside. */
  since(recipient: string, offset: number): Message[] {
    return readLines<Message>(this.inbox(recipient), offset).records;
  }

  /** A message that is set aside stays in the record, but is given to nobody. */
  setAside(id: string, isAside: boolean): void {
    if (isAside) writeJson(this.asideMarker(id), {});
    else rmSync(this.asideMarker(id), { force: true });
  }

  isSetAside(id: string): boolean {
    return existsSync(this.asideMarker(id));
  }

  alreadyRead(recipient: string): Message[] {
    const all = this.unread(recipient, 0).messages;
    // Second, so that a message which arrives between the two reads is not taken for an old one.
    const unread = new Set(this.unread(recipient).messages.map(({ id }) => id));
    return all.filter(({ id }) => !unread.has(id));
  }

  /** The caller holds the recipient's signals lock. */
  moveCursor(recipient: string, offset: number): void {
    writeAtomically(this.cursor(recipient), String(offset));
  }

  /** For a session that goes on under a new name. Its next conversation opens with what people wrote to the old one. */
  moveInbox(from: string, to: string): void {
    if (from === to || !existsSync(this.inbox(from))) return;
    renameSync(this.inbox(from), this.inbox(to));
    this.moveCursor(from, 0);
    this.moveCursor(to, this.unread(to, 0).to);
  }

  take(recipient: string): Unread {
    const unread = this.unread(recipient);
    if (unread.to > unread.from) this.moveCursor(recipient, unread.to);
    return unread;
  }
}

function heading({ from, sent_by, kind }: Message): string {
  if (sent_by) return `Message from ${sent_by}, signed "${from}":`;
  if (kind === "blocked") return `${from} is blocked and asks (answer with cosaw_task_send):`;
  if (from === ENGINE) return "From COSAW:";
  return kind === "message" ? `Message from ${from}:` : `Report (${kind}) from ${from}:`;
}

/** Messages as a model reads them. */
export function formatMessages(messages: readonly Message[]): string {
  const sections = messages.map((message) => {
    const output = message.output ? `\n\n<output>\n${message.output}\n</output>` : "";
    return `${heading(message)}\n\n${message.text}${output}`;
  });
  return sections.join("\n\n---\n\n");
}
