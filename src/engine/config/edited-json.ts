import { readText } from "../../host/files.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";

/** A JSON file that people edit, and so may hold comments and trailing commas. */
export function readEditedJson(path: string): unknown {
  const text = readText(path);
  try {
    return text === undefined ? undefined : Bun.JSONC.parse(text.trim() || "{}");
  } catch (error) {
    throw new Refusal(
      "invalid",
      `${path} is not valid JSON in UTF-8 (${messageOf(error)}). Nothing was changed.`,
    );
  }
}
