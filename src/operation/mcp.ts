import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import type { Surface } from "../host/advice.ts";
import { describeFailure } from "../host/failure.ts";
import { Refusal } from "../host/refusal.ts";
import { VERSION } from "../host/version.ts";
import { FailedWith } from "./failed-with.ts";
import type { JsonSchema } from "./json-schema.ts";
import { type Call, invoke, type Operation } from "./operation.ts";
import { Progress } from "./progress.ts";
import { didYouMean } from "./suggest.ts";
import { quote } from "./validate.ts";

export interface McpOptions<Context> {
  name: string;
  instructions?: string;
  /** Put before each operation's name to make its tool's. */
  toolPrefix?: string;
  /** Put before the text of each failure. */
  errorPrefix?: string;
  operations: readonly Operation<Context>[];
  context: Context;
  /** Words the advice of a refusal. */
  surface?: Surface;
  /** How often a call that is still running says so. */
  heartbeatMs?: number;
  onToolsListed?(): void;
  /** Runs before validation. */
  normalise?(input: Record<string, unknown>): unknown;
  /** Wraps every call, invalid ones included: the one place for logging and metrics. */
  aroundCall?(tool: string, input: unknown, proceed: () => Promise<unknown>): Promise<unknown>;
}

/** MCP's structured content is always an object, so a list travels as `{items}` and text has none. */
function outputSchemaOf(output: JsonSchema): Tool["outputSchema"] {
  if (output.type === "array") return { type: "object", properties: { items: output }, required: ["items"] };
  return output.type === "object" ? (output as Tool["outputSchema"]) : undefined;
}

function toolOf<Context>(operation: Operation<Context>, prefix = ""): Tool {
  return {
    name: prefix + operation.name,
    description: operation.description,
    inputSchema: operation.input as unknown as Tool["inputSchema"],
    outputSchema: outputSchemaOf(operation.output as JsonSchema),
    annotations: { readOnlyHint: operation.readOnly ?? false },
  };
}

function success(output: unknown): CallToolResult {
  if (typeof output === "string") return { content: [{ type: "text", text: output }] };
  const content: CallToolResult["content"] = [{ type: "text", text: JSON.stringify(output ?? null) }];
  if (typeof output !== "object" || output === null) return { content };
  return { content, structuredContent: Array.isArray(output) ? { items: output } : { ...output } };
}

/** Claude Code shows a model the structured content alone, if there is any, so the warnings go there too. */
function withWarnings(result: CallToolResult, warnings: string[]): CallToolResult {
  if (warnings.length === 0) return result;
  return {
    content: [...result.content, { type: "text", text: warnings.join("\n") }],
    structuredContent: result.structuredContent && { ...result.structuredContent, warnings },
  };
}

function failure(error: unknown, surface?: Surface, prefix = ""): CallToolResult {
  const { message, ...data } = describeFailure(error, surface);
  const { structuredContent } = error instanceof FailedWith ? success(error.output) : {};
  return {
    isError: true,
    content: [{ type: "text", text: prefix + message }],
    structuredContent,
    _meta: data,
  };
}

export function createMcpServer<Context>(options: McpOptions<Context>): Server {
  const { name, instructions, toolPrefix = "", operations, context } = options;
  const byTool = new Map(operations.map((operation) => [toolPrefix + operation.name, operation]));
  const server = new Server({ name, version: VERSION }, { capabilities: { tools: {} }, instructions });

  server.setRequestHandler(ListToolsRequestSchema, () => {
    // After the reply is written, so that whoever waits on this never runs ahead of the client.
    setImmediate(() => options.onToolsListed?.());
    return { tools: operations.map((operation) => toolOf(operation, toolPrefix)) };
  });

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const { name: tool, arguments: input = {} } = params;
    const progressToken = params._meta?.progressToken;
    using progress = new Progress((step) => {
      if (progressToken === undefined) return;
      // Progress is a courtesy: a client that has gone must not fail the work.
      sendNotification({ method: "notifications/progress", params: { progressToken, ...step } }).catch(() => {});
    }, options.heartbeatMs);
    const warnings = new Set<string>();
    const call: Call = {
      signal,
      client: server.getClientVersion()?.name,
      progress: (message, done, total) => progress.report(message, done, total),
      warn: (message) => warnings.add(message),
    };
    const proceed = async (): Promise<unknown> => {
      const operation = byTool.get(tool);
      if (operation) return invoke(operation, options.normalise?.(input) ?? input, context, call);
      throw new Refusal("not_found", `There is no tool ${quote(tool)}.${didYouMean(tool, [...byTool.keys()])}`);
    };
    try {
      return withWarnings(success(await (options.aroundCall?.(tool, input, proceed) ?? proceed())), [...warnings]);
    } catch (error) {
      return failure(error, options.surface, options.errorPrefix);
    }
  });
  return server;
}

/** Serves on stdio until the client closes its end. */
export async function serveMcp<Context>(options: McpOptions<Context>): Promise<void> {
  const server = createMcpServer(options);
  const ended = new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
  await server.connect(new StdioServerTransport());
  await ended;
  await server.close();
}
