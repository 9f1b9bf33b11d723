import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../../host/files.ts";
import { acquireLock } from "../../../host/flock.ts";
import { xdgFolder } from "../../../host/folders.ts";
import type { Setting } from "../relay/orders.ts";
import { CONFIG_FILES, START_LOCK } from "./opencode.ts";

const ADDED = '\n  "$schema": "https://opencode.ai/config.json",';
/** One that hangs as it starts must not hold up the others for good. */
const LONGEST_WAIT_MS = 30_000;

/** OpenCode adds `$schema` to each config that it reads, the repo's too. Returns a function that takes that back. */
function watchConfigs({ worktree }: Setting): () => void {
  const folders = [join(xdgFolder("config", process.env), "opencode"), worktree, join(worktree, ".opencode")];
  const paths = folders.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)));
  const before = paths.map((path) => ({ path, text: readText(path) }));
  return () => {
    for (const { path, text } of before) {
      const now = readText(path);
      if (text && now !== text && now?.replace(ADDED, "").trim() === text.trim()) writeFileSync(path, text);
    }
  };
}

/** Copies take turns to start. Together, they race to create their database, and read each other's changes to a config. */
export async function guardStart(setting: Setting): Promise<Disposable> {
  const guard = new DisposableStack();
  const lock = process.env[START_LOCK];
  if (lock) guard.use(await acquireLock(lock, AbortSignal.timeout(LONGEST_WAIT_MS)).catch(() => undefined));
  guard.defer(watchConfigs(setting));
  return guard;
}
