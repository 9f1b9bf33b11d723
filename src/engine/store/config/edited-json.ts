import { readText } from "../../../host/files.ts";
import { messageOf, Refusal } from "../../../host/refusal.ts";
import { JSON_MISTAKES, likelyCause } from "../../contract/parse-hints.ts";

/** JSON that people edit, and so may hold comments and trailing commas. */
export function parseEditedJson(text: string, source: string): unknown {
  try {
    return Bun.JSONC.parse(text.trim() || "{}");
  } catch (error) {
    const hint = likelyCause(text, JSON_MISTAKES);
    throw new Refusal(
      "invalid",
      `${source} is not valid JSON in UTF-8 (${messageOf(error)}).${hint} Nothing was changed.`,
    );
  }
}

export function readEditedJson(path: string): unknown {
  const text = readText(path);
  return text === undefined ? undefined : parseEditedJson(text, path);
}
