import type { ModelRequest, Reply, Script, Turn } from "../../../src/cosaw/demo/scripted-model.ts";

/** The APIs of OpenAI and Google, played from the scripts that are written for Claude Code. */

const events = (...all: object[]) =>
  new Response(all.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join(""), {
    headers: { "content-type": "text/event-stream" },
  });
const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map(({ text = "" }) => text).join("\n");
const ours = (tool: string) => tool.match(/^mcp__cosaw__(.*)/)?.[1];
const SUMMARY = { say: "A scripted summary." };

/** An agent may send one reply as several items. */
function joined(turns: Turn[]) {
  return turns.reduce((all, turn) => {
    if (all.at(-1)?.role === turn.role) all.at(-1).text += `\n${turn.text}`;
    else all.push(turn);
    return all;
  }, []);
}

const responses = {
  read(body) {
    const said = body.input.filter(({ type }) =>
      /^(message|(function|custom_tool)_call(_output)?)$/.test(type ?? "message"),
    );
    const turns = said
      .filter(({ role }) => role !== "developer")
      .map(({ role, type, content, output }) => ({
        role: role === "assistant" || type?.endsWith("_call") ? "assistant" : "user",
        text: textOf(content ?? output),
      }));
    return { turns, isAside: /CONTEXT CHECKPOINT COMPACTION/.test(turns.at(-1).text) };
  },
  write(reply, body) {
    const call_id = `call_${crypto.randomUUID()}`;
    const name = ours(reply.tool ?? "");
    const input = JSON.stringify(name ? reply.input : { cmd: reply.input?.command, yield_time_ms: 30_000 });
    // The default model calls its tools from a script.
    const call = body.tools?.length
      ? {
          type: "function_call",
          call_id,
          name: name ?? "exec_command",
          namespace: name && "mcp__cosaw",
          arguments: input,
        }
      : {
          type: "custom_tool_call",
          call_id,
          name: "exec",
          input: `text(await tools.${name ? reply.tool : "exec_command"}(${input}))`,
        };
    const item = reply.tool
      ? call
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: reply.say }] };
    const input_tokens = reply.tokens ?? 2000;
    const response = {
      id: `resp_${crypto.randomUUID()}`,
      usage: { input_tokens, output_tokens: 25, total_tokens: input_tokens + 25 },
    };
    return events(
      { type: "response.created", response },
      { type: "response.output_item.done", item },
      { type: "response.completed", response },
    );
  },
};

const chat = {
  read: ({ messages, tools }) => ({
    turns: messages
      .filter(({ role }) => role !== "system")
      .map(({ role, content }) => ({ role: role === "assistant" ? role : "user", text: textOf(content) })),
    isAside: !tools?.length,
  }),
  write(reply) {
    const name = reply.tool && (ours(reply.tool) ? `cosaw_${ours(reply.tool)}` : "bash");
    const call = {
      index: 0,
      id: `call_${crypto.randomUUID()}`,
      type: "function",
      function: { name, arguments: JSON.stringify(reply.input) },
    };
    const usage = { prompt_tokens: reply.tokens ?? 2000, completion_tokens: 25 };
    return events(
      { choices: [{ index: 0, delta: name ? { tool_calls: [call] } : { content: reply.say } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: name ? "tool_calls" : "stop" }], usage },
      "[DONE]",
    );
  },
};

const gemini = {
  read: ({ contents, tools }) => ({
    turns: contents.map(({ role, parts }) => ({
      role: role === "model" ? "assistant" : "user",
      text: parts
        .map(({ text, functionResponse }) => text ?? Object.values(functionResponse?.response ?? {}).join("\n"))
        .join("\n"),
    })),
    isAside: !tools?.length,
  }),
  write(reply) {
    const name = reply.tool && (ours(reply.tool) ? `mcp_cosaw_${ours(reply.tool)}` : "run_shell_command");
    const parts = [name ? { functionCall: { name, args: reply.input } } : { text: reply.say }];
    const promptTokenCount = reply.tokens ?? 2000;
    const usageMetadata = { promptTokenCount, candidatesTokenCount: 25, totalTokenCount: promptTokenCount + 25 };
    return events({ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata });
  },
};

const ERRORS = { 401: "Incorrect API key provided", 429: "Rate limit reached" };

function refusal({ status, headers = {} }) {
  const atLimit = headers["x-usage-limit"] && {
    code: undefined,
    resets_at: Math.floor(Date.now() / 1000) + 3600,
    type: "usage_limit_reached",
    message: "The usage limit has been reached",
  };
  return Response.json(
    { error: { code: status, message: ERRORS[status] ?? `scripted ${status}`, ...atLimit } },
    { status, headers },
  );
}

export const USAGE_LIMIT: Reply = { status: 429, headers: { "x-usage-limit": "reached" } };

/** Each request says in `agent` who made it. */
export function startOtherApis(script: Script) {
  const apis = [
    [/\/responses$/, responses, "codex"],
    [/\/chat\/completions$/, chat, "opencode"],
    [/:streamGenerateContent$/, gemini, "gemini"],
  ];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const pathname = URL.parse(request.url)?.pathname ?? "";
      const [, api, agent] = apis.find(([path]) => path.test(pathname)) ?? [];
      if (!api || request.method !== "POST") return new Response("Not scripted", { status: 404 });
      const body = await request.json();
      const { turns, isAside } = api.read(body);
      const model = body.model ?? pathname.match(/models\/(.*):/)[1];
      const reply = isAside
        ? SUMMARY
        : await script({ turns: joined(turns), tools: [], system: "", agent, model } as ModelRequest);
      return "status" in reply ? refusal(reply) : api.write(reply, body);
    },
  });
  return { url: `http://127.0.0.1:${server.port}`, stop: () => server.stop(true) };
}
