import { copyFileSync, linkSync } from "node:fs";
import { basename, join } from "node:path";
import { run } from "../../src/host/program.ts";
import { scratchFolder } from "./scratch.ts";

const NOBODY = "65534";
const isRoot = process.getuid() === 0;

/** Goes before a command. Root gives up its rights for it, and anybody else has none to give up. */
export const UNPRIVILEGED = isRoot ? ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"] : [];

export async function handOver(...folders: string[]) {
  if (isRoot) await run(["chown", "-RhP", "--from=0", `${NOBODY}:${NOBODY}`, ...folders]);
}

/** The same file, in a folder that any user can enter. */
export function lend(path: string, folder = scratchFolder("lent")) {
  const lent = join(folder, basename(path));
  try {
    linkSync(path, lent);
  } catch {
    copyFileSync(path, lent);
  }
  return lent;
}
