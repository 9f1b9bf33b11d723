import { existsSync } from "node:fs";
import { acquireLock } from "../host/flock.ts";
import type { Environment } from "../host/program.ts";
import type { KnowledgeBackend } from "./backend.ts";
import { openingLockPath, storePath } from "./embedded/database.ts";
import { EmbeddedStore } from "./embedded/store.ts";
import { IndexdBackend } from "./indexd/backend.ts";
import type { EmbedderSource } from "./model/embedder.ts";
import { readSettings, type Settings } from "./settings.ts";

export interface Knowledge {
  backend: KnowledgeBackend;
  settings: Settings;
}

const OPENING_PATIENCE_MS = 200;

/** The model is handed in, so that a process which never embeds loads none of its code. */
export function openKnowledge(env: Environment, embedder: EmbedderSource): Knowledge {
  const settings = readSettings(env);
  const backend = existsSync(settings.indexdSocket)
    ? new IndexdBackend(settings.indexdSocket)
    : new EmbeddedStore(settings, embedder);
  return { backend, settings };
}

export function hasIndexd(env: Environment): boolean {
  return existsSync(readSettings(env).indexdSocket);
}

export function hasKnowledge(env: Environment): boolean {
  return hasIndexd(env) || existsSync(storePath(readSettings(env).dataFolder));
}

/** False while another process is busy creating or migrating the store, which opening it would wait out. */
export async function opensAtOnce(env: Environment): Promise<boolean> {
  if (hasIndexd(env)) return true;
  const path = openingLockPath(readSettings(env).dataFolder);
  using lock = await acquireLock(path, AbortSignal.timeout(OPENING_PATIENCE_MS)).catch(() => undefined);
  return lock !== undefined;
}
