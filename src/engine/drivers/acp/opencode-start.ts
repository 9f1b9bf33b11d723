import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readJsonIfWhole, readText, writeJson } from "../../../host/files.ts";
import { acquireLock } from "../../../host/flock.ts";
import { xdgFolder } from "../../../host/folders.ts";
import { isRunning } from "../../../host/processes/index.ts";
import type { Environment } from "../../../host/program.ts";
import type { Setting } from "../relay/orders.ts";
import { CONFIG_FILES, STARTS } from "./opencode.ts";

/** OpenCode adds this to each config that it reads, the repo's too. */
const ADDED = '\n  "$schema": "https://opencode.ai/config.json",';
/** One that hangs as it starts must not hold up the others for good. */
const LONGEST_WAIT_MS = 30_000;
const NOTE = /^\d+\.json$/;

interface Original {
  path: string;
  text: string;
}

function configsWithoutSchema(worktree: string, env: Environment): Original[] {
  const folders = [join(xdgFolder("config", env), "opencode"), worktree, join(worktree, ".opencode")];
  return folders
    .flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)))
    .map((path) => ({ path, text: readText(path) ?? "" }))
    .filter(({ text }) => text && !text.includes(ADDED));
}

function restore({ path, text }: Original): void {
  const now = readText(path);
  if (now?.includes(ADDED) && now.replace(ADDED, "").trim() === text.trim()) writeFileSync(path, text);
}

/** A relay that was killed, or is still starting, may have seen a config as it was before. So each leaves a note. */
function watchConfigs(folder: string, seen: readonly Original[]): () => void {
  const notes = listFolder(folder).filter((name) => NOTE.test(name));
  const originals = [...seen, ...notes.flatMap((name) => readJsonIfWhole<Original[]>(join(folder, name)) ?? [])];
  const own = join(folder, `${process.pid}.json`);
  writeJson(own, originals, { mode: 0o600 });
  for (const name of notes) if (!isRunning(Number.parseInt(name, 10))) rmSync(join(folder, name), { force: true });
  return () => {
    originals.forEach(restore);
    rmSync(own, { force: true });
  };
}

/** Copies take turns to start, since together they race to create their database. Each puts back the configs that it changed. */
export async function guardStart({ worktree }: Setting, env: Environment = process.env): Promise<Disposable> {
  const folder = env[STARTS];
  const guard = new DisposableStack();
  if (!folder) return guard;
  guard.use(await acquireLock(join(folder, "lock"), AbortSignal.timeout(LONGEST_WAIT_MS)).catch(() => undefined));
  guard.defer(watchConfigs(folder, configsWithoutSchema(worktree, env)));
  return guard;
}
