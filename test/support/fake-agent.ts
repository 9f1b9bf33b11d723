import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeCommands } from "../../src/engine/model/config.ts";
import { scratchFolder } from "./scratch.ts";

/** The path of a program to use as COSAW_CLAUDE_BIN. See fake-agent-program.ts for what its briefs may say. */
export function fakeAgent() {
  const path = join(scratchFolder("fake"), "claude");
  const command = [
    process.execPath,
    "--no-env-file",
    "--config=/dev/null",
    join(import.meta.dir, "fake-agent-program.ts"),
  ];
  writeFileSync(path, `#!/bin/sh\nexec ${describeCommands([command])} "$@"\n`, { mode: 0o755 });
  return path;
}
