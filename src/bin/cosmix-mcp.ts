#!/usr/bin/env -S bun --no-env-file --config=/dev/null
import { createContext } from "../cosmix/context.ts";

const words = process.argv.slice(2);
if (words[0] === "--local") words.shift();

const { cosmixCommands, cosmixTools } = await import("../cosmix/operations.ts");
const context = createContext(process.env);

if (words.length === 0) {
  const { serveMcp } = await import("../operation/mcp.ts");
  await serveMcp({ name: "cosmix-mcp", errorPrefix: "ERROR: ", operations: cosmixTools, context });
} else {
  const { runCli } = await import("../operation/cli.ts");
  const description = "Claude Code's bridge to the cosmix mesh.";
  const code = await runCli(
    { program: "cosmix-mcp", description, operations: cosmixCommands, context },
    words,
  );
  process.exitCode ||= code;
}
await context.bus.close();
process.exit();
