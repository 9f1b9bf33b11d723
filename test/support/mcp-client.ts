import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** The test's own limit catches a hang. The SDK's, of 60 s, would fail a tool that waits on a busy host. */
const PATIENT = { timeout: 3_600_000 };

/** The SDK's own client on a real process. `env` should name a throwaway HOME. */
export async function connectMcp(command: string[], env: Record<string, string>, cwd?: string) {
  const transport = new StdioClientTransport({
    command: command[0],
    args: command.slice(1),
    env,
    cwd,
    stderr: "pipe",
  });
  let stderr = "";
  transport.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const client = new Client({ name: "test", version: "0" });
  await client.connect(transport);
  // Once it has the list, the client checks each result against its tool's output schema.
  const { tools } = await client.listTools();
  return {
    client,
    tools,
    pid: transport.pid,
    stderr: () => stderr,
    async call(name: string, input: object = {}, options?: object) {
      const result = await client.callTool({ name, arguments: { ...input } }, undefined, { ...PATIENT, ...options });
      return {
        text: result.content[0]?.text,
        data: result.structuredContent,
        isError: result.isError === true,
      };
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
