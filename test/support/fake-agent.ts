import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeCommands } from "../../src/engine/model/config.ts";
import { scratchFolder } from "./scratch.ts";
import { lend } from "./unprivileged.ts";

/**
 * The path of a program to use as COSAW_CLAUDE_BIN. See fake-agent-program.ts for what its briefs may say. If it is
 * `selfContained`, all that it needs is in its own folder.
 */
export function fakeAgent({ selfContained = false } = {}) {
  const folder = scratchFolder("fake");
  const path = join(folder, "claude");
  const [bun, program] = [process.execPath, join(import.meta.dir, "fake-agent-program.ts")].map((file) =>
    selfContained ? lend(file, folder) : file,
  );
  const command = [bun, "--no-env-file", "--config=/dev/null", program];
  writeFileSync(path, `#!/bin/sh\nexec ${describeCommands([command])} "$@"\n`, { mode: 0o755 });
  return path;
}
