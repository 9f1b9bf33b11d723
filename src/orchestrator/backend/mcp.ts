import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { type Command, ORCHESTRATOR_CLIENT } from "../../engine/contract/commands/command.ts";
import {
  COMMANDS,
  type CommandName,
  type InputOf,
  type OutputOf,
  TOOL_PREFIX,
} from "../../engine/contract/commands/index.ts";
import { errorFrom } from "../../host/failure.ts";
import type { Environment } from "../../host/program.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import { VERSION } from "../../host/version.ts";
import type { JsonSchema } from "../../operation/json-schema.ts";
import type { Log } from "../log.ts";
import { CALL_TIMEOUT_MS, type CosawBackend, noAnswer } from "./backend.ts";
import { cosawMcpCommand } from "./locate.ts";

/** A first catch-up lists every workflow there has ever been, in one message. */
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

/** One long-lived `cosaw-mcp mcp`, started at the first call and again after it dies. */
export class McpBackend implements CosawBackend {
  private connection?: Promise<Client>;
  private closed = false;

  constructor(
    private readonly env: Environment,
    private readonly log: Log,
  ) {}

  async call<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    const { readOnly, output } = COMMANDS[name] as Command;
    const result = await this.send(name, input).catch((error: unknown) => {
      // A change may have been made before the process died, so only a read is ever sent twice.
      if (readOnly) return this.send(name, input);
      throw error;
    });
    if (result.isError) {
      const [first] = result.content;
      throw errorFrom({ ...result._meta, message: first?.type === "text" ? first.text : `${name} failed.` });
    }
    const isList = (output as JsonSchema).type === "array";
    return (isList ? result.structuredContent?.items : result.structuredContent) as OutputOf<Name>;
  }

  private async send(name: CommandName, input: Record<string, unknown>): Promise<CallToolResult> {
    if (this.closed) throw new Refusal("unavailable", "The orchestrator is stopping.");
    this.connection ??= this.connect();
    const client = await this.connection;
    try {
      const request = { name: TOOL_PREFIX + name, arguments: input };
      return (await client.callTool(request, undefined, { timeout: CALL_TIMEOUT_MS })) as CallToolResult;
    } catch (error) {
      throw noAnswer(name, messageOf(error));
    }
  }

  private async connect(): Promise<Client> {
    const [command = "", ...args] = [...cosawMcpCommand(this.env), "mcp"];
    const env = this.env as Record<string, string>;
    const transport = new StdioClientTransport({
      command,
      args,
      env,
      cwd: "/",
      stderr: "pipe",
      maxBufferSize: MAX_MESSAGE_BYTES,
    });
    transport.stderr?.on("data", (chunk) => this.log("warn", "engine_stderr", { text: String(chunk).trimEnd() }));
    const client = new Client({ name: ORCHESTRATOR_CLIENT, version: VERSION });
    try {
      await client.connect(transport);
    } catch (error) {
      this.connection = undefined;
      throw new Refusal(
        "unavailable",
        `Cannot start ${command}: ${messageOf(error)}. Nothing was changed. Set COSAW_MCP_BIN to a working cosaw-mcp.`,
      );
    }
    const { pid } = transport;
    this.log("info", "engine_started", { pid });
    client.onclose = () => {
      this.connection = undefined;
      if (!this.closed) this.log("warn", "engine_exited", { pid });
    };
    return client;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.closed = true;
    const client = await this.connection?.catch(() => undefined);
    await client?.close();
  }
}
