import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";

export const MIB = 1024 * 1024;
const MAX_SCRIPT_BYTES = 256 * 1024;
/** For each of stdout and stderr, when they are captured. */
export const MAX_OUTPUT_BYTES = MIB;

export const MEMORY_VARIABLE = "COSMIX_MIX_MEMORY_MB";
const DEFAULT_MEMORY_MIB = 1024;

export function memoryLimitBytes(env: Environment): number {
  const setting = env[MEMORY_VARIABLE]?.trim();
  const mebibytes = setting ? Number(setting) : DEFAULT_MEMORY_MIB;
  if (mebibytes > 0) return mebibytes * MIB;
  throw new Refusal("invalid", `${MEMORY_VARIABLE} is ${quote(setting)}. Nothing was run. Set it to a number of MiB.`);
}

export function checkScriptSize(bytes: number): void {
  if (bytes <= MAX_SCRIPT_BYTES) return;
  throw new Refusal(
    "invalid",
    "The script is over the limit of 256 KiB. Nothing was run. Keep its data in a file, and read that with read_file or load_data.",
  );
}
