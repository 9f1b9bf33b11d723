import { basename, join, resolve } from "node:path";
import { xdgFolder } from "../../host/folders.ts";
import type { Environment } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import { downloadModel, type HubModel } from "./download.ts";
import type { Embedder, EmbedderSource, NoModel } from "./embedder.ts";
import { weightsIn } from "./files.ts";
import { loadRuntime, missingRuntime } from "./runtime.ts";

export const DEFAULT_MODEL: HubModel = {
  name: "Xenova/all-MiniLM-L6-v2",
  revision: "751bff37182d3f1213fa05d7196b954e230abad9",
  digests: {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
  },
};

const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;
/** Offline, every search would otherwise wait for the same failure. */
const RETRY_AFTER_MS = 5 * 60_000;

interface ModelFolder {
  name: string;
  folder: string;
}

function cacheFolder(env: Environment): string {
  return join(xdgFolder("cache", env), "cosmix");
}

async function download(
  env: Environment,
  { name, folder }: ModelFolder,
  progress: Call["progress"],
): Promise<ModelFolder | NoModel> {
  if (/^(1|true|yes|on)$/i.test(env.HF_HUB_OFFLINE ?? "")) {
    return { unavailable: `${folder} holds no model, and HF_HUB_OFFLINE forbids downloading it.` };
  }
  try {
    const model = name === DEFAULT_MODEL.name ? DEFAULT_MODEL : { name, revision: "main" };
    await downloadModel(env.HF_ENDPOINT, model, folder, progress);
    return { name, folder };
  } catch (error) {
    const advice = "Try again later, or set COSMIX_MODEL_DIR to a folder that holds a model.";
    return { unavailable: `The model ${name} could not be downloaded (${messageOf(error)}). ${advice}` };
  }
}

/** COSMIX_MODEL_DIR either is a model or keeps the downloaded ones. */
async function locate(env: Environment, progress: Call["progress"]): Promise<ModelFolder | NoModel> {
  const name = env.COSMIX_MODEL || DEFAULT_MODEL.name;
  if (name === "off") return { unavailable: "COSMIX_MODEL is off." };
  const missing = await missingRuntime();
  if (missing) return { unavailable: missing };
  const models = resolve(env.COSMIX_MODEL_DIR || join(cacheFolder(env), "models"));
  if (weightsIn(models)) return { name: basename(models), folder: models };
  if (!HUB_NAME.test(name)) {
    return {
      unavailable: "COSMIX_MODEL must be off, or owner/name on Hugging Face. For a folder, set COSMIX_MODEL_DIR.",
    };
  }
  const model = { name, folder: join(models, name) };
  return weightsIn(model.folder) ? model : download(env, model, progress);
}

async function load(env: Environment, { name, folder }: ModelFolder): Promise<Embedder | NoModel> {
  try {
    const { loadEmbedder } = await import("./onnx-embedder.ts");
    return await loadEmbedder(await loadRuntime(cacheFolder(env)), name, folder, weightsIn(folder) ?? "");
  } catch (error) {
    return { unavailable: `The model in ${folder} could not be loaded (${messageOf(error)}).` };
  }
}

interface Attempt {
  embedder: Promise<Embedder | NoModel>;
  /** Settles only if the download outlasts the patience. */
  overdue: Promise<NoModel>;
}

/**
 * Loads the model once for the whole process, and shows the download to whoever waits for it. Once that
 * has taken `patienceMs`, urgent callers go on without the model.
 */
export function localModel(env: Environment, patienceMs?: number): EmbedderSource {
  const waiting = new Set<Call>();
  let attempt: Attempt | undefined;

  function begin(): Attempt {
    const overdue = Promise.withResolvers<NoModel>();
    const timer =
      patienceMs && setTimeout(overdue.resolve, patienceMs, { unavailable: "The model is still downloading." });
    const embedder = locate(env, (...step) => {
      for (const call of waiting) call.progress(...step);
    }).then(async (found) => {
      clearTimeout(timer);
      const loaded = "unavailable" in found ? found : await load(env, found);
      if ("unavailable" in loaded) setTimeout(forget, RETRY_AFTER_MS).unref();
      return loaded;
    });
    return { embedder, overdue: overdue.promise };
  }

  function forget(): void {
    attempt = undefined;
  }

  return async (call, urgency) => {
    waiting.add(call);
    attempt ??= begin();
    // Of two promises that have both settled, the first wins.
    const answer = urgency ? Promise.race([attempt.embedder, attempt.overdue]) : attempt.embedder;
    return answer.finally(() => waiting.delete(call));
  };
}
