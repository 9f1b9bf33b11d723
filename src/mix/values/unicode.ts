/** Mix counts code points where JavaScript counts UTF-16 units, and means Unicode's own white space. */

const SURROGATE = /[\ud800-\udfff]/;
export const WHITE_SPACE = /\p{White_Space}/u;

let lastText = "";
let lastCodePoints: string | readonly string[] = "";

/** The text, indexable by code point. The last answer is kept, for the loop that walks one long string. */
export function codePointsOf(text: string): string | readonly string[] {
  if (text !== lastText) {
    lastText = text;
    lastCodePoints = SURROGATE.test(text) ? [...text] : text;
  }
  return lastCodePoints;
}

/** Like `String.slice`, by code point. */
export function sliceText(text: string, start: number, end?: number): string {
  const part = codePointsOf(text).slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

/** Turns the answer of `indexOf` into code points, keeping -1. */
export function codePointIndex(text: string, unitIndex: number): number {
  return unitIndex < 0 ? -1 : codePointsOf(text.slice(0, unitIndex)).length;
}

export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  let index = 0;
  while (left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

/** Removes white space, or any of the characters in `set`. */
export function trimText(text: string, side: "both" | "start" | "end" = "both", set?: string): string {
  const unwanted = (character = ""): boolean =>
    set === undefined ? WHITE_SPACE.test(character) : set.includes(character);
  // No white space lies outside the first plane, so without a set the units will do.
  const characters = set === undefined ? text : codePointsOf(text);
  let start = 0;
  let end = characters.length;
  while (side !== "end" && start < end && unwanted(characters[start])) start++;
  while (side !== "start" && start < end && unwanted(characters[end - 1])) end--;
  return set === undefined ? text.slice(start, end) : sliceText(text, start, end);
}

export function wordsOf(text: string): string[] {
  return text.match(/\P{White_Space}+/gu) ?? [];
}

export function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function withoutByteOrderMark(text: string): string {
  return text.replace(/^\uFEFF/, "");
}

/** Keeps a byte order mark, so that what is read can be written back unchanged. */
const STRICT_UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Throws for bytes that are not UTF-8. */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return STRICT_UTF8.decode(bytes);
  } catch (error) {
    throw error instanceof TypeError ? new Error("the bytes are not valid UTF-8") : error;
  }
}
