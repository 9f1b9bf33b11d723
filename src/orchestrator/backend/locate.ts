import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { typedProgram } from "../../engine/contract/surfaces.ts";
import type { Environment } from "../../host/program.ts";

const PROGRAM = "cosaw-mcp";

function fromSource(path: string): string[] {
  // Bun would otherwise load the .env and run the bunfig.toml preloads of the folder it starts in.
  return [process.execPath, "--no-env-file", "--config=/dev/null", path];
}

/** The command that starts cosaw-mcp: the one that is named, the one beside this program, or PATH's. */
export function cosawMcpCommand({ COSAW_MCP_BIN: named }: Environment): string[] {
  if (named) return [named.includes("/") ? resolve(named) : named];
  if (!Bun.isStandaloneExecutable) return fromSource(join(import.meta.dir, `../../bin/${PROGRAM}.ts`));
  const beside = join(dirname(process.execPath), PROGRAM);
  return [existsSync(beside) ? beside : PROGRAM];
}

/** What a person on this host types to start it. */
export function typedCosawMcp(env: Environment): string {
  return typedProgram(env, cosawMcpCommand(env));
}
