import { wordsOf } from "./words.ts";

const ELLIPSIS = "…";
const graphemes = new Intl.Segmenter(undefined, { granularity: "grapheme" });

/** At most `bytes` of UTF-8, never cut inside a character. */
export function clip(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const room = new Uint8Array(bytes - Buffer.byteLength(ELLIPSIS));
  const { read } = new TextEncoder().encodeInto(text, room);
  const end = graphemes.segment(text.slice(0, read + 2)).containing(read)?.index ?? read;
  return text.slice(0, end).trimEnd() + ELLIPSIS;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** The start of a text, or, if a sentence that the start leaves out matches the words best, from there on. */
export function excerpt(text: string, words: readonly string[], bytes: number): string {
  const opening = clip(text, bytes);
  if (opening === text) return text;
  const wanted = new Set(words);
  let best = { start: 0, end: 0, matches: 0 };
  let start = 0;
  for (const sentence of text.split(/(?<=[.!?] |[。\n])/)) {
    const matches = new Set(wordsOf(sentence)).intersection(wanted).size;
    if (matches > best.matches) best = { start, end: start + sentence.length, matches };
    start += sentence.length;
  }
  const isInOpening = best.start === 0 || best.end < opening.length;
  return isInOpening ? opening : clip(ELLIPSIS + text.slice(best.start), bytes);
}
