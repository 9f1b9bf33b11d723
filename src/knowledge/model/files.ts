import { existsSync } from "node:fs";
import { join } from "node:path";

/** The 8-bit weights come first: they embed twice as fast, and rank as well. */
export const WEIGHTS = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];
export const TOKENIZER = "tokenizer.json";

/** A model that lacks these gets mean pooling and no prefixes. */
export const OPTIONAL_FILES = {
  tokenizer: "tokenizer_config.json",
  pooling: "1_Pooling/config.json",
  prompts: "config_sentence_transformers.json",
};

export function weightsIn(folder: string): string | undefined {
  return WEIGHTS.map((name) => join(folder, name)).find((path) => existsSync(path));
}
