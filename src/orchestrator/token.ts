import { randomBytes } from "node:crypto";
import { chmodSync } from "node:fs";
import { sharedFiles } from "../engine/contract/home.ts";
import { readText, writeAtomically } from "../host/files.ts";
import { withLock } from "../host/flock.ts";

const TOKEN_BYTES = 32;
const OWNER_ONLY = 0o600;

/** The token in COSAW_HOME, generated on first use. The engine reads the same file to report. */
export function storedToken(home: string): string {
  const path = sharedFiles(home).token;
  return withLock(`${path}.lock`, () => {
    const stored = readText(path)?.trim();
    if (stored) {
      chmodSync(path, OWNER_ONLY);
      return stored;
    }
    const token = randomBytes(TOKEN_BYTES).toString("hex");
    writeAtomically(path, token, { mode: OWNER_ONLY, durable: true });
    return token;
  });
}
