import { existsSync } from "node:fs";
import type { Environment } from "../host/program.ts";
import type { KnowledgeBackend } from "./backend.ts";
import { storePath } from "./embedded/database.ts";
import { EmbeddedStore } from "./embedded/store.ts";
import { IndexdBackend } from "./indexd/backend.ts";
import type { EmbedderSource } from "./model/embedder.ts";
import { readSettings, type Settings } from "./settings.ts";

export interface Knowledge {
  backend: KnowledgeBackend;
  settings: Settings;
}

/** The model is handed in, so that a program which never embeds does not carry the ONNX runtime. */
export function openKnowledge(env: Environment, embedder: EmbedderSource): Knowledge {
  const settings = readSettings(env);
  const backend = existsSync(settings.indexdSocket)
    ? new IndexdBackend(settings.indexdSocket)
    : new EmbeddedStore(settings.dataFolder, embedder);
  return { backend, settings };
}

export function hasKnowledge(env: Environment): boolean {
  const { indexdSocket, dataFolder } = readSettings(env);
  return existsSync(indexdSocket) || existsSync(storePath(dataFolder));
}
