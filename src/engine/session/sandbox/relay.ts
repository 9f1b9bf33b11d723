import { join } from "node:path";
import { INSIDE } from "./inside-paths.ts";

/** Stands in for a sandboxed main session's MCP server, which its warden runs outside. */
export async function relayTools(sandbox: string): Promise<void> {
  // Every hook loads this file.
  const socket = (await import("node:net")).connect(join(INSIDE.sockets, `${sandbox}.tools`));
  process.stdin.pipe(socket).pipe(process.stdout);
  await new Promise((resolve, reject) => socket.on("close", resolve).on("error", reject));
}
