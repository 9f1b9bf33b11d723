import { appendLine, readLines } from "../../host/json-lines.ts";
import { LIMITS } from "../model/limits.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { credentialsIn, SHORTEST_VALUE } from "./environment/secrets.ts";

/** Not among the local files, which gc removes: a failed workflow can be retried after that. */
const QUOTES_FILE = "last-words.jsonl";
const NAMES_AN_ERROR = /^\W*\w*error\b/i;
/** Such as `Line 3: `, which would take the name that follows it for its own value. */
const LABEL = /\w+: +(?=["']?[\w.-]+["']?\s*[:=])/g;
/** A worktree's path looks as random as a key. */
const ABSOLUTE_PATH = /(?<=^|[\s"'(`])\/[^\s"']+/g;

/** What to quote of a program that would not start. It may have printed its config, and a reason is shown in many places. */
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

/** The sentence for a reason. No pattern finds every key, so it is noted, for the committed record to leave out. */
export function quoteLastWords(store: WorkflowStore, lines: readonly string[]): string {
  const words = gistOf(lines);
  if (!words) return "It said nothing.";
  const sentence = `It said: "${words}".`;
  appendLine(store.path(QUOTES_FILE), { sentence });
  return sentence;
}

export function quotedLastWords(store: WorkflowStore): string[] {
  return readLines<{ sentence: string }>(store.path(QUOTES_FILE)).records.map(({ sentence }) => sentence);
}
