import { LIMITS } from "../model/limits.ts";
import { credentialsIn, SHORTEST_VALUE } from "./environment/secrets.ts";

const NAMES_AN_ERROR = /^\W*\w*error\b/i;
/** Such as `Line 3: `, which would take the name that follows it for its own value. */
const LABEL = /\w+: +(?=["']?[\w.-]+["']?\s*[:=])/g;
/** A worktree's path looks as random as a key. */
const ABSOLUTE_PATH = /(?<=^|[\s"'(`])\/[^\s"']+/g;

/** What to quote of a program that would not start. It may have printed its config, and the quote goes into the record. */
export function gistOf(lines: readonly string[]): string {
  const error = lines.findIndex((line) => NAMES_AN_ERROR.test(line));
  const chosen = (error < 0 ? lines.slice(-3) : lines.slice(error, error + 2)).join("\n");
  return credentialsIn(chosen.replace(ABSOLUTE_PATH, "").replace(LABEL, ""))
    .filter(({ value }) => value.length >= SHORTEST_VALUE)
    .reduce((text, { name, value }) => text.replaceAll(value, () => `<${name}>`), chosen)
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, LIMITS.quotedLength);
}
