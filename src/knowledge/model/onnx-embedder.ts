import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import type { InferenceSession, Tensor } from "onnxruntime-node";
import { readJson } from "../../host/files.ts";
import type { Embedder } from "./embedder.ts";
import { OPTIONAL_FILES, TOKENIZER } from "./files.ts";
import type { Runtime } from "./runtime.ts";

/** Small sentence models are trained on about this many tokens, and read no better for being given more. */
const WINDOW = 256;
const HEADING_TOKENS = 64;
const MOST_WINDOWS = 8;
const ERRORS_ONLY = 3;

interface Recipe {
  poolsFirstToken: boolean;
  queryPrefix: string;
  passagePrefix: string;
}

function recipeIn(folder: string): Recipe {
  const pooling = readJson<{ pooling_mode_cls_token?: boolean }>(join(folder, OPTIONAL_FILES.pooling));
  const prompts = readJson<{ prompts?: Record<string, string> }>(join(folder, OPTIONAL_FILES.prompts))?.prompts;
  return {
    poolsFirstToken: pooling?.pooling_mode_cls_token === true,
    queryPrefix: prompts?.query ?? "",
    passagePrefix: prompts?.document ?? prompts?.passage ?? "",
  };
}

/** The direction of the sum of the rows. */
function unitMean(rows: readonly Float32Array[]): Float32Array {
  const sum = new Float32Array(rows[0]?.length ?? 0);
  for (const row of rows) {
    for (let index = 0; index < sum.length; index++) sum[index] = (sum[index] as number) + (row[index] as number);
  }
  const length = Math.hypot(...sum) || 1;
  return sum.map((component) => component / length);
}

class OnnxEmbedder implements Embedder {
  /** The special tokens that go before and after every text. */
  private readonly frame: number[];

  constructor(
    readonly name: string,
    readonly id: string,
    private readonly parts: {
      runtime: Runtime;
      session: InferenceSession;
      tokenizer: Tokenizer;
      recipe: Recipe;
    },
  ) {
    this.frame = parts.tokenizer.encode("").ids;
  }

  embedQuery(text: string): Promise<Float32Array> {
    return this.embed(this.tokensOf(this.parts.recipe.queryPrefix + text).slice(0, WINDOW - this.frame.length));
  }

  /** A long text is read in even windows, each under its heading, so that its end counts as much as its start. */
  async embedPassage(heading: string, text: string): Promise<Float32Array> {
    const lead = this.tokensOf(this.parts.recipe.passagePrefix + heading).slice(0, HEADING_TOKENS);
    const room = WINDOW - this.frame.length - lead.length;
    const tokens = this.tokensOf(text).slice(0, room * MOST_WINDOWS);
    const count = Math.max(1, Math.ceil(tokens.length / room));
    const size = Math.ceil(tokens.length / count);
    const windows: Float32Array[] = [];
    for (let window = 0; window < count; window++) {
      windows.push(await this.embed([...lead, ...tokens.slice(window * size, (window + 1) * size)]));
    }
    return unitMean(windows);
  }

  private tokensOf(text: string): number[] {
    return this.parts.tokenizer.encode(text, { add_special_tokens: false }).ids;
  }

  /** One text a run: on a CPU a batch is no faster, and its padding would make vectors depend on their neighbours. */
  private async embed(tokens: readonly number[]): Promise<Float32Array> {
    const { runtime, session, recipe } = this.parts;
    const ids = BigInt64Array.from(this.frame.toSpliced(-1, 0, ...tokens), BigInt);
    const inputs: Record<string, BigInt64Array> = { input_ids: ids, attention_mask: ids.map(() => 1n) };
    const feeds = session.inputNames.map((name) => {
      const values = inputs[name] ?? new BigInt64Array(ids.length);
      return [name, new runtime.Tensor("int64", values, [1, ids.length])];
    });
    const outputs = await session.run(Object.fromEntries(feeds));
    const output = outputs.sentence_embedding ?? (outputs[session.outputNames[0] ?? ""] as Tensor);
    const data = output.data as Float32Array;
    const width = output.dims.at(-1) ?? data.length;
    const rows = recipe.poolsFirstToken ? 1 : data.length / width;
    return unitMean(Array.from({ length: rows }, (_, row) => data.subarray(row * width, (row + 1) * width)));
  }
}

export async function loadEmbedder(runtime: Runtime, name: string, folder: string, weights: string): Promise<Embedder> {
  const vocabulary = readFileSync(join(folder, TOKENIZER), "utf8");
  const tokenizer = new Tokenizer(
    JSON.parse(vocabulary),
    readJson<object>(join(folder, OPTIONAL_FILES.tokenizer)) ?? {},
  );
  const recipe = recipeIn(folder);
  const session = await runtime.InferenceSession.create(weights, {
    // Half the cores, and none of them spinning: agents are building on the rest.
    intraOpNumThreads: Math.min(4, Math.ceil(availableParallelism() / 2)),
    extra: { session: { intra_op: { allow_spinning: "0" } } },
    logSeverityLevel: ERRORS_ONLY,
  });
  // By content, so that the same model in another folder keeps its vectors and new weights in this one do not.
  const id = [readFileSync(weights), vocabulary, JSON.stringify(recipe)]
    .map((part) => Bun.hash.xxHash3(part))
    .join("-");
  const embedder = new OnnxEmbedder(name, id, { runtime, session, tokenizer, recipe });
  // A graph that loads but is not a text encoder fails here, and not in every search.
  await embedder.embedQuery("probe");
  return embedder;
}
