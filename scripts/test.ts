import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runInteractively } from "../src/host/program.ts";
import { compile } from "./compile.ts";

const FLAGS = [
  // Much of the time goes in waiting for leases, back-offs and agents, so files overlap.
  "--parallel=3",
  // Each worker loads the source once, and not once for each file.
  "--no-isolate",
];

// Compiled once here, for all of the workers. Under /tmp, since some tests run them as another user.
const binaries = mkdtempSync("/tmp/cosaw-test-binaries-");
chmodSync(binaries, 0o755);
try {
  await Promise.all(["cosaw-mcp", "cosmix-mcp"].map((name) => compile(name, join(binaries, name))));
  const command = [process.execPath, "test", ...FLAGS, ...process.argv.slice(2)];
  process.exitCode = await runInteractively(command, { ...process.env, COSAW_TEST_BINARIES: binaries });
} finally {
  rmSync(binaries, { recursive: true });
}
