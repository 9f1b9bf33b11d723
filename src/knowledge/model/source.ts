import { basename, join, resolve } from "node:path";
import { xdgFolder } from "../../host/folders.ts";
import type { Environment } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import { downloadModel, type HubModel } from "./download.ts";
import type { Embedder, EmbedderSource, NoModel } from "./embedder.ts";
import { weightsIn } from "./files.ts";
import { hasRuntime, loadRuntime } from "./runtime.ts";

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

/** COSMIX_MODEL_DIR either is a model or keeps the downloaded ones. */
async function locate(
  env: Environment,
  cache: string,
  progress: Call["progress"],
): Promise<{ name: string; folder: string } | NoModel> {
  const models = resolve(env.COSMIX_MODEL_DIR || join(cache, "models"));
  if (weightsIn(models)) return { name: basename(models), folder: models };
  const name = env.COSMIX_MODEL || DEFAULT_MODEL.name;
  if (!HUB_NAME.test(name)) {
    return {
      unavailable:
        "COSMIX_MODEL must be off, or owner/name on Hugging Face. For a folder, set COSMIX_MODEL_DIR.",
    };
  }
  const folder = join(models, name);
  if (weightsIn(folder)) return { name, folder };
  if (/^(1|true|yes|on)$/i.test(env.HF_HUB_OFFLINE ?? "")) {
    return { unavailable: `${models} holds no model, and HF_HUB_OFFLINE forbids downloading ${name}.` };
  }
  try {
    const model = name === DEFAULT_MODEL.name ? DEFAULT_MODEL : { name, revision: "main" };
    await downloadModel(env.HF_ENDPOINT || "https://huggingface.co", model, folder, progress);
    return { name, folder };
  } catch (error) {
    const advice = "Try again later, or set COSMIX_MODEL_DIR to a folder that holds a model.";
    return { unavailable: `The model ${name} could not be downloaded (${messageOf(error)}). ${advice}` };
  }
}

async function load(env: Environment, progress: Call["progress"]): Promise<Embedder | NoModel> {
  if (env.COSMIX_MODEL === "off") return { unavailable: "COSMIX_MODEL is off." };
  if (!(await hasRuntime()))
    return { unavailable: `ONNX Runtime has no build for ${process.platform}-${process.arch}.` };
  const cache = join(xdgFolder("cache", env), "cosmix");
  const found = await locate(env, cache, progress);
  if ("unavailable" in found) return found;
  try {
    const { loadEmbedder } = await import("./onnx-embedder.ts");
    return await loadEmbedder(
      await loadRuntime(cache),
      found.name,
      found.folder,
      weightsIn(found.folder) ?? "",
    );
  } catch (error) {
    return { unavailable: `The model in ${found.folder} could not be loaded (${messageOf(error)}).` };
  }
}

/** Loads the model once for the whole process. Whoever is waiting for it sees the download's progress. */
export function localModel(env: Environment): EmbedderSource {
  const waiting = new Set<Call>();
  let loading: Promise<Embedder | NoModel> | undefined;

  async function loadOnce(): Promise<Embedder | NoModel> {
    const loaded = await load(env, (...step) => {
      for (const call of waiting) call.progress(...step);
    });
    if ("unavailable" in loaded) setTimeout(forget, RETRY_AFTER_MS).unref();
    return loaded;
  }

  function forget(): void {
    loading = undefined;
  }

  return async (call, patienceMs) => {
    const impatience = Promise.withResolvers<NoModel>();
    const giveUp = (): void => impatience.resolve({ unavailable: "The model is still downloading." });
    const timer = patienceMs === undefined ? undefined : setTimeout(giveUp, patienceMs);
    waiting.add(call);
    loading ??= loadOnce();
    try {
      return await Promise.race([loading, impatience.promise]);
    } finally {
      clearTimeout(timer);
      waiting.delete(call);
    }
  };
}
