import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

let root: string | undefined;

/** What to stop when the run ends, for a test that timed out and so never did. */
export const leftovers = new Set<() => Promise<void>>();

/** An empty folder that lasts until the run ends. Under /tmp, since a socket's path must be short. */
export function scratchFolder(name = "t") {
  if (!root) {
    root = realpathSync(mkdtempSync("/tmp/cosaw-test-"));
    // Some tests run programs as another user.
    chmodSync(root, 0o755);
  }
  const folder = mkdtempSync(join(root, `${name}-`));
  chmodSync(folder, 0o755);
  return folder;
}

export function removeScratch() {
  if (root && !process.env.COSAW_TEST_KEEP) rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  root = undefined;
}

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
  }
}
