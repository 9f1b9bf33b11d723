import { randomBytes } from "node:crypto";

const WORDS_IN_ID = 4;
const LONGEST_STEM = 40;

/** An id that people can read and nobody else has, such as add-rate-limiting-3f9c2a. */
export function newId(text: string, fallback: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [fallback];
  const stem = words.slice(0, WORDS_IN_ID).join("-").slice(0, LONGEST_STEM);
  return `${stem}-${randomBytes(3).toString("hex")}`;
}
