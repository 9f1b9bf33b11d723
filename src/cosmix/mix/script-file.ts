import { errnoOf, messageOf, Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";
import { checkScriptSize } from "./limits.ts";

/** The text of a script's file, or of standard input for `-`. Reading stops at the size limit. */
export async function readScript(file: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of (file === "-" ? Bun.stdin : Bun.file(file)).stream()) {
      size += chunk.length;
      checkScriptSize(size);
      chunks.push(chunk);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (errnoOf(error) === "ENOENT") {
      throw new Refusal("not_found", `There is no script ${quote(file)}. Give a file, or - to read standard input.`);
    }
    const cause = error instanceof TypeError ? "it is not UTF-8 text. Save it as UTF-8" : messageOf(error);
    throw new Refusal("invalid", `Cannot read the script ${quote(file)}: ${cause}. Nothing was run.`);
  }
}
