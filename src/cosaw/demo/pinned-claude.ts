import { existsSync } from "node:fs";
import { join } from "node:path";

/** The Claude Code that a checkout of this project pins as a dev dependency, if this is such a checkout. */
export function pinnedClaude(): string | undefined {
  const platformPackage = `claude-code-${process.platform}-${process.arch}`;
  // The second is for a binary in dist/.
  const roots = [join(import.meta.dir, "../../.."), join(process.execPath, "../..")];
  return roots.map((root) => join(root, "node_modules/@anthropic-ai", platformPackage, "claude")).find(existsSync);
}
