/** The most that a Term or log tool returns, its note included. */
export const MAX_REPLY_BYTES = 1024 * 1024;

/** The limit, less room for a note that says what was left out. */
export const MAX_CONTENT_BYTES = MAX_REPLY_BYTES - 256;

/** Keeps the start of an oversized text, cut between characters. */
export function withinReplyLimit(text: string): string {
  const size = Buffer.byteLength(text);
  if (size <= MAX_REPLY_BYTES) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_CONTENT_BYTES));
  return `${text.slice(0, read)}\n[truncated: the reply was ${size} bytes, and the limit is 1 MiB]`;
}
