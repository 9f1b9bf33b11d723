import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { acquireLock } from "../../host/flock.ts";
import type { Call } from "../../operation/operation.ts";
import { OPTIONAL_FILES, TOKENIZER, WEIGHTS, weightsIn } from "./files.ts";

export interface HubModel {
  name: string;
  revision: string;
  /** The files to fetch, with their SHA-256. Without it, the usual names are tried. */
  digests?: Record<string, string>;
}

type Progress = Call["progress"];

const HUB = "https://huggingface.co";
const STALL_MS = 30_000;

async function save(response: Response, path: string, received: (bytes: number) => void): Promise<string> {
  mkdirSync(dirname(path), { recursive: true });
  const hasher = new Bun.SHA256();
  const writer = Bun.file(path).writer();
  let bytes = 0;
  try {
    for await (const chunk of response.body ?? []) {
      hasher.update(chunk);
      await writer.write(chunk);
      bytes += chunk.length;
      received(bytes);
    }
  } finally {
    await writer.end();
  }
  return hasher.digest("hex");
}

/** Returns the file's SHA-256, or undefined if the model has no such file. */
async function fetchFile(
  url: string,
  path: string,
  progress?: (done: number, total: number) => void,
): Promise<string | undefined> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error(`nothing arrived for ${STALL_MS / 1000} s`)), STALL_MS);
  try {
    const response = await fetch(url, { signal: stalled.signal });
    if (response.status === 404) return undefined;
    if (!response.ok) throw new Error(`${new URL(url).host} answered ${response.status}`);
    const total = Number(response.headers.get("content-length"));
    return await save(response, path, (done) => {
      timer.refresh();
      progress?.(done, total);
    });
  } finally {
    clearTimeout(timer);
  }
}

async function fetchFiles(endpoint: string, model: HubModel, folder: string, progress: Progress): Promise<void> {
  const { name, revision, digests } = model;
  const get = async (file: string): Promise<boolean> => {
    const report = (done: number, total: number): void => progress(`Downloading ${name}`, done, total);
    const url = `${endpoint}/${name}/resolve/${revision}/${file}`;
    const digest = await fetchFile(url, join(folder, file), WEIGHTS.includes(file) ? report : undefined);
    if (digests && digest !== digests[file]) {
      throw new Error(`${file} ${digest ? "has the wrong checksum" : "is missing"}`);
    }
    return digest !== undefined;
  };
  if (digests) {
    for (const file of Object.keys(digests)) await get(file);
    return;
  }
  if (!(await get(TOKENIZER))) throw new Error(`it has no ${TOKENIZER}`);
  for (const file of Object.values(OPTIONAL_FILES)) await get(file);
  for (const file of WEIGHTS) if (await get(file)) return;
  throw new Error("it has no ONNX weights");
}

/** The folder appears whole or not at all, and processes that want it at once share one download. */
export async function downloadModel(
  mirror: string | undefined,
  model: HubModel,
  folder: string,
  progress: Progress,
): Promise<void> {
  using _lock = await acquireLock(`${folder}.lock`);
  if (weightsIn(folder)) return;
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  await fetchFiles((mirror || HUB).replace(/\/+$/, ""), model, partial, progress);
  rmSync(folder, { recursive: true, force: true });
  renameSync(partial, folder);
}
