import { join } from "node:path";
import { run } from "../src/host/program.ts";

export const ROOT = join(import.meta.dir, "..");

const FLAGS = [
  "--compile",
  // Bytecode in split chunks lets a hook load its own few modules and nothing else.
  "--minify",
  "--bytecode",
  "--format=esm",
  "--splitting",
  // These binaries start inside users' repos, whose .env and bunfig.toml preloads must not reach them.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
];

/** A worker thread is loaded by its path, which the bundler does not follow. */
const THREADS: Record<string, string[]> = { "cosmix-mcp": ["src/host/jobs/worker.ts"] };

/** ONNX Runtime has no build for Intel Macs. Search there is lexical, and never imports the package. */
function runtimeFlags(target = `${process.platform}-${process.arch}`): string[] {
  return target === "darwin-x64" ? ["--external=onnxruntime-node"] : [];
}

/** Writes one self-contained program from `src/bin/<name>.ts`. */
export async function compile(name: string, outfile: string, target?: string): Promise<void> {
  const targeted = target ? [`--target=bun-${target}`] : [];
  const command = [
    process.execPath,
    "build",
    `src/bin/${name}.ts`,
    ...(THREADS[name] ?? []),
    ...FLAGS,
    ...targeted,
    ...runtimeFlags(target),
    `--outfile=${outfile}`,
  ];
  const result = await run(command, { cwd: ROOT });
  if (result.code !== 0) throw new Error(`Building ${name} failed:\n${result.stderr}`);
}
