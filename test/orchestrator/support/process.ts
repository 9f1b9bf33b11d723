import { join } from "node:path";
import { ROOT } from "../../../scripts/compile.ts";
import { sharedFiles } from "../../../src/engine/contract/home.ts";
import { readText } from "../../../src/host/files.ts";
import { cosawHome } from "../../../src/host/folders.ts";
import { start } from "../../../src/host/program.ts";
import { apiClient } from "./api.ts";

export const ORCHESTRATOR = [process.execPath, "--no-env-file", join(ROOT, "src/bin/phase-orchestrator.ts")];
/** Bun keeps this in the home, where each test would fill it anew. */
const TRANSPILED = join(ROOT, "node_modules/.cache/transpiled");

/** The orchestrator as `bun run start` runs it, on a free loopback port. `env` should name a throwaway home. */
export async function startOrchestrator(env: Record<string, string>, command = ORCHESTRATOR) {
  const child = start(command, {
    cwd: ROOT,
    env: { COSAW_PORT: "0", BUN_RUNTIME_TRANSPILER_CACHE_PATH: TRANSPILED, ...env },
    stdout: "pipe",
    stderr: "pipe",
  });
  const log = child.stderr.text();
  const { value: banner } = await child.stdout.getReader().read();
  const url = new TextDecoder().decode(banner).match(/http:\/\/[\d.]+:\d+/)?.[0];
  if (!url) throw new Error(`The orchestrator did not start: ${await log}`);
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return child.exited;
  };
  const token = env.COSAW_TOKEN ?? readText(sharedFiles(cosawHome(env)).token);
  return { ...apiClient(url, token), pid: child.pid, log, stop, [Symbol.asyncDispose]: stop };
}
