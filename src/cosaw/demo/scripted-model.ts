/** A stand-in for the Messages API on loopback, so that the real Claude Code runs with no account. */

export interface Turn {
  role: "user" | "assistant";
  /** Its text, tool results and hook context, joined. */
  text: string;
}

export interface ModelRequest {
  turns: Turn[];
  tools: string[];
  system: string;
}

export type Reply =
  | { say: string; tokens?: number }
  | { tool: string; input: object; tokens?: number }
  | { status: number; headers?: Record<string, string> };

export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ScriptedModel {
  url: string;
  stop(): Promise<void>;
}

type Content = string | { text?: string; content?: Content }[];

interface RequestBody {
  model: string;
  system?: Content;
  tools?: { name: string }[];
  messages: { role: string; content: Content }[];
}

const COMPACTION_REQUEST = /create a detailed summary of the conversation/;
const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function textOf(content: Content | undefined): string {
  if (typeof content === "string") return content;
  return (content ?? []).map((block) => block.text ?? textOf(block.content)).join("\n");
}

function stream(model: string, reply: Exclude<Reply, { status: number }>): Response {
  const [block, delta] =
    "say" in reply
      ? [
          { type: "text", text: "" },
          { type: "text_delta", text: reply.say },
        ]
      : [
          {
            type: "tool_use",
            id: `toolu_${crypto.randomUUID().replaceAll("-", "")}`,
            name: reply.tool,
            input: {},
          },
          { type: "input_json_delta", partial_json: JSON.stringify(reply.input) },
        ];
  const usage = { input_tokens: reply.tokens ?? 2000, output_tokens: 25 };
  const message = {
    id: `msg_${crypto.randomUUID()}`,
    type: "message",
    role: "assistant",
    model,
    content: [],
    usage,
  };
  const events = [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "say" in reply ? "end_turn" : "tool_use" }, usage },
    { type: "message_stop" },
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

async function answer(body: RequestBody, script: Script): Promise<Response> {
  const turns = body.messages.map(
    ({ role, content }): Turn => ({
      role: role === "assistant" ? "assistant" : "user",
      text: textOf(content),
    }),
  );
  // Claude Code's own side requests are not the script's business.
  if (turns.slice(-2).some(({ text }) => COMPACTION_REQUEST.test(text))) {
    return stream(body.model, { say: "<summary>A scripted summary.</summary>" });
  }
  if (!body.tools?.length) return stream(body.model, { say: '{"title": "Scripted session"}' });

  const reply = await script({
    turns,
    tools: body.tools.map(({ name }) => name),
    system: textOf(body.system),
  });
  if (!("status" in reply)) return stream(body.model, reply);
  const error = { type: ERROR_TYPES[reply.status] ?? "api_error", message: `scripted ${reply.status}` };
  return Response.json({ type: "error", error }, reply);
}

export function startScriptedModel(script: Script): ScriptedModel {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    routes: {
      "/v1/messages": { POST: async (request) => answer((await request.json()) as RequestBody, script) },
    },
    fetch: () => new Response("Not scripted", { status: 404 }),
  });
  return { url: `http://127.0.0.1:${server.port}`, stop: () => server.stop(true) };
}
