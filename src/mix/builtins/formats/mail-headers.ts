import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";

/** RFC 2047's encoded words. */

const ENCODED_WORD = /=\?([^?\s*]+)(?:\*[^?\s]*)?\?(?:b\?([a-z\d+/]*={0,2})|q\?((?:[ -<>@-~]|=[\da-f]{2})*))\?=/gi;
const LATIN_1 = /^(iso[-_]?8859[-_]1|latin[-_]?1|l1|cp819)$/i;
/** What is left of a word's 75 characters after `=?UTF-8?B?` and `?=`. */
const PAYLOAD_LIMIT = 63;

function fromQ(payload: string): Buffer {
  const byteOf = (_: string, hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
  return Buffer.from(payload.replaceAll("_", " ").replace(/=(..)/g, byteOf), "latin1");
}

/** Neighbouring words are joined as bytes, since a fold may fall inside a character. */
function decode(header: string): string {
  const runs: { before: string; encoding: BufferEncoding; parts: Buffer[] }[] = [];
  let end = 0;
  for (const match of header.matchAll(ENCODED_WORD)) {
    const [whole, charset = "", base64, quoted = ""] = match;
    const bytes = base64 === undefined ? fromQ(quoted) : Buffer.from(base64, "base64");
    const encoding = LATIN_1.test(charset) ? "latin1" : "utf8";
    const gap = header.slice(end, match.index);
    const neighbour = gap.trim() === "" ? runs.at(-1) : undefined;
    if (neighbour?.encoding === encoding) neighbour.parts.push(bytes);
    else runs.push({ before: neighbour ? "" : gap, encoding, parts: [bytes] });
    end = match.index + whole.length;
  }
  const texts = runs.map(({ before, encoding, parts }) => before + Buffer.concat(parts).toString(encoding));
  return texts.join("") + header.slice(end);
}

function toQ(text: string): string {
  const escaped = (character: string): string => Buffer.from(character).toHex().toUpperCase().replace(/../g, "=$&");
  return text.replace(/[^A-Za-z\d!*+/ -]/gu, escaped).replaceAll(" ", "_");
}

function toB(text: string): string {
  return Buffer.from(text).toString("base64");
}

function encode(args: Arguments): string {
  const letter = args.options(1, ["encoding"]).choice("encoding", ["B", "Q", "b", "q"]).toUpperCase();
  const text = args.text(0);
  if (/^[ -~]*$/.test(text) && !text.includes("=?")) return text;
  const payloadOf = letter === "B" ? toB : toQ;
  const pieces: string[] = [];
  let piece = "";
  for (const character of text) {
    if (payloadOf(piece + character).length > PAYLOAD_LIMIT) {
      pieces.push(piece);
      piece = "";
    }
    piece += character;
  }
  return [...pieces, piece].map((each) => `=?UTF-8?${letter}?${payloadOf(each)}?=`).join(" ");
}

export const MAIL_HEADERS: BuiltinTable = {
  rfc2047_decode: takes(1, (args) => decode(args.text(0))),
  rfc2047_encode: takes([1, 2], encode),
};
