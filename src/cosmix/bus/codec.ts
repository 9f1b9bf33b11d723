import { Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";
import type { BusRequest } from "./bus.ts";

/** One ABP message: `key: value` lines between two fences, then a body. */
export interface Message {
  headers: Readonly<Record<string, string>>;
  body: string;
}

const FENCE = "---\n";
const MAX_HEADERS = 4096;
/** A message leaves as one WebSocket frame, and the broker drops a peer whose frame is larger. */
const MAX_FRAME_BYTES = 8 * 1024 * 1024;
const ROUTING_HEADERS = new Set(["command", "from", "id", "to", "type"]);
const HEADER_NAME = /^[^\s:\p{Cc}]+$/u;
/** The format has no escapes, so a line break in a value would begin a header of its own. */
const LINE_BREAK = /[\n\r\0]/;

function refuse(problem: string): never {
  throw new Refusal("invalid", `${problem} Nothing was sent.`);
}

export function encode({ headers, body }: Message): string {
  const names = Object.keys(headers).sort();
  if (names.length > MAX_HEADERS) refuse(`A Bus message holds at most ${MAX_HEADERS} headers.`);
  const lines = names.map((name) => {
    const value = headers[name] ?? "";
    if (!HEADER_NAME.test(name)) refuse(`${quote(name)} cannot name a Bus header: use one word, with no colon.`);
    if (LINE_BREAK.test(value)) refuse(`The Bus header ${quote(name)} must be a single line of text.`);
    return `${name}: ${value}\n`;
  });
  const ending = body === "" || body.endsWith("\n") ? "" : "\n";
  const text = FENCE + lines.join("") + FENCE + body + ending;
  if (Buffer.byteLength(text) > MAX_FRAME_BYTES) refuse("The request is over the Bus's limit of 8 MiB.");
  return text;
}

/** Undefined for text that is not a message. */
export function decode(text: string): Message | undefined {
  if (!text.startsWith(FENCE)) return undefined;
  // From the opening fence's own newline, so that a message with no headers is found too.
  const end = text.indexOf(`\n${FENCE}`, FENCE.length - 1);
  if (end < 0) return undefined;
  const lines = text.slice(FENCE.length, end).split("\n", MAX_HEADERS + 1);
  if (lines.length > MAX_HEADERS) return undefined;
  const pairs = lines.flatMap((line) => {
    const cut = line.indexOf(": ");
    return cut < 0 ? [] : [[line.slice(0, cut).trim(), line.slice(cut + 2).trim()]];
  });
  return { headers: Object.fromEntries(pairs), body: text.slice(end + 1 + FENCE.length).trimEnd() };
}

/** A request without an id is one that nobody answers. */
export function encodeRequest({ to, command, headers = {}, body = "" }: BusRequest, id?: string): string {
  if (to.trim() === "" || command.trim() === "") refuse("A Bus request needs a service and a command.");
  const reserved = Object.keys(headers).find((name) => ROUTING_HEADERS.has(name));
  if (reserved) refuse(`The Bus header "${reserved}" routes the message, and cannot be set. Use another name.`);
  const routing = { command, from: "anonymous", to, type: "request", ...(id ? { id } : {}) };
  return encode({ headers: { ...headers, ...routing }, body });
}
