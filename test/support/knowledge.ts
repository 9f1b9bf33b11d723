import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { run } from "../../src/host/program.ts";
import { downloadModel } from "../../src/knowledge/model/download.ts";
import { DEFAULT_MODEL } from "../../src/knowledge/model/source.ts";
import { compiledBinary } from "./binary.ts";
import { refuseInFastLoop } from "./fast-loop.ts";
import { connectMcp } from "./mcp-client.ts";
import { scratchFolder } from "./scratch.ts";

/** Outlives the run, so that the model is downloaded once a machine. */
const MODEL_CACHE = join(tmpdir(), `cosaw-test-cache-${process.getuid()}`);
export const MODEL_FOLDER = join(MODEL_CACHE, "cosmix/models", DEFAULT_MODEL.name);
/** Fixed, so that a test which runs through midnight still agrees with itself. */
const NOW = Date.now();

/**
 * The variables that turn a `knowledgeHome` from lexical to semantic. The model is fetched here: a server
 * would answer without it while the download was slow, or after it had failed.
 */
export async function withModel() {
  refuseInFastLoop("the embedding model");
  await downloadModel(process.env.HF_ENDPOINT, DEFAULT_MODEL, MODEL_FOLDER, () => {});
  return { COSMIX_MODEL: "", XDG_CACHE_HOME: MODEL_CACHE };
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export function daysAgo(days: number) {
  return new Date(NOW - days * 86_400_000).toISOString().slice(0, 10);
}

/** A home of its own with one project, whose domain is `shop`. There is no model and no indexd. */
export function knowledgeHome(variables = {}, home = scratchFolder("know")) {
  const project = join(home, "shop");
  writeFiles(project, { "CLAUDE.md": "" });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    COSMIX_ETC: join(home, "etc"),
    COSMIX_DATA_DIR: join(home, "data"),
    COSMIX_INDEXD_SOCKET: join(home, "indexd.sock"),
    COSMIX_MODEL: "off",
    ...variables,
  };
  return {
    home,
    project,
    env,
    write: (files) => writeFiles(project, files),
    async git(...words: string[]) {
      const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
      const result = await run(["git", ...identity, ...words], { cwd: project, env });
      if (result.code !== 0) throw new Error(result.stderr);
    },
    async cli(words: string[], more = {}) {
      const result = await run([await compiledBinary("cosmix-mcp"), ...words], {
        cwd: project,
        env: { ...env, ...more },
      });
      return { ...result, json: result.code === 0 ? JSON.parse(result.stdout) : undefined };
    },
    /** A cosmix-mcp server. `ask` gives a tool's result, and throws if it failed. */
    async serve(cwd = project) {
      const mcp = await connectMcp([await compiledBinary("cosmix-mcp")], env, cwd);
      const ask = async (name: string, input = {}, options?: object) => {
        const { data, text, isError } = await mcp.call(name, input, options);
        if (isError) throw new Error(text);
        return data?.items ?? data ?? text;
      };
      return { ...mcp, ask };
    },
  };
}
