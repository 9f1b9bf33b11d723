import { join } from "node:path";
import { compile } from "../../scripts/compile.ts";
import { refuseInFastLoop } from "./fast-loop.ts";
import { scratchFolder } from "./scratch.ts";

const built = new Map<string, Promise<string>>();

/** The path of a program compiled from today's source, as `bun run build` does it, once a run. */
export async function compiledBinary(name: "cosaw-mcp" | "cosmix-mcp") {
  refuseInFastLoop(`the compiled ${name}`);
  if (process.env.COSAW_TEST_BINARIES) return join(process.env.COSAW_TEST_BINARIES, name);
  let binary = built.get(name);
  if (!binary) {
    const path = join(scratchFolder("bin"), name);
    binary = compile(name, path).then(() => path);
    built.set(name, binary);
  }
  return binary;
}
