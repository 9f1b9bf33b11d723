import { messageOf } from "../host/refusal.ts";
import { type CosmixContext, createContext } from "./context.ts";

const LOCAL_FLAG = "--local";
const DESCRIPTION = `Claude Code's bridge to the cosmix mesh.

With no command, it serves MCP on standard input and output. Register it with:
  claude mcp add cosmix-mcp -- cosmix-mcp

With no mesh, put ${LOCAL_FLAG} first: a node inside the process then stands in for the broker.`;

async function serve(context: CosmixContext): Promise<number> {
  const { serveCosmix } = await import("./serve.ts");
  try {
    await serveCosmix(context);
    return 0;
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
    return 1;
  }
}

async function runCommand(context: CosmixContext, words: string[]): Promise<number> {
  const { runCli } = await import("../operation/cli.ts");
  const { cosmixCommands } = await import("./operations.ts");
  return runCli({ program: "cosmix-mcp", description: DESCRIPTION, operations: cosmixCommands, context }, words);
}

/** Serves MCP, or runs one command, and returns the exit code. */
export async function main(words: string[]): Promise<number> {
  const local = words[0] === LOCAL_FLAG;
  const command = local ? words.slice(1) : words;
  const context = createContext(process.env, { local });
  const code = command.length === 0 ? await serve(context) : await runCommand(context, command);
  await context.bus.close();
  return code;
}
