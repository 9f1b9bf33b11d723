/**
 * A stand-in for Claude Code, for load and for faults that the real one cannot be made to show. It draws a composer,
 * takes pastes, and calls the real hooks and MCP server. Each `RUN: <shell line>` of its brief is a tool call, which it
 * repeats whenever it is told anything. Each `TOOL: <name> <JSON>` then calls a cosaw tool. It ends with the sentinel,
 * unless the brief says `STAY` or `BLOCK`. With `LIMIT`, its first turn meets a usage limit that is about to reset.
 * As a reviewer it runs nothing, and approves.
 */
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const APPROVAL = 'TOOL: report_review {"verdict": "approve", "summary": "It does what was asked."}';

const option = (name: string) =>
  process.argv.includes(name) ? process.argv[process.argv.indexOf(name) + 1] : undefined;
const settings = JSON.parse(readFileSync(option("--settings"), "utf8"));
const server = JSON.parse(readFileSync(option("--mcp-config"), "utf8")).mcpServers.cosaw;
const conversation = option("--resume") ?? crypto.randomUUID();
const transcript = join(
  process.env.COSAW_CONFINED ? process.env.CLAUDE_CONFIG_DIR : dirname(option("--settings")),
  `${conversation}.jsonl`,
);
const common = { session_id: conversation, transcript_path: transcript };
/** How many Enters, and how many whole pastes, to lose. */
let { FAKE_LOST_ENTERS: lostEnters = 0, FAKE_LOST_PASTES: lostPastes = 0 } = process.env;
let brief = existsSync(transcript)
  ? JSON.parse(readFileSync(transcript, "utf8").split("\n")[0]).message.content
  : undefined;
let draft = "";
let working = false;

function draw() {
  const rule = "─".repeat(60);
  const shown = draft.length > 200 ? `${draft.slice(0, 40)} [Pasted text]` : draft.replaceAll("\n", " ");
  process.stdout.write(
    `\x1b[2J\x1b[HFake agent\r\n${rule}\r\n❯ ${shown}\r\n${rule}\r\n${working ? "esc to interrupt" : "idle"}`,
  );
}

async function pipe(command: string[], payload: object) {
  const child = Bun.spawn(command, {
    stdin: Buffer.from(JSON.stringify({ ...common, ...payload })),
    stderr: "ignore",
  });
  return child.stdout.text();
}

function hook(event: string, payload = {}) {
  const [{ command, args }] = settings.hooks[event][0].hooks;
  return pipe([command, ...args], { hook_event_name: event, ...payload });
}

const statusline = (tokens: number) =>
  pipe(["sh", "-c", settings.statusLine.command], {
    context_window: { total_input_tokens: tokens, context_window_size: 1_000_000 },
    cost: { total_cost_usd: tokens / 100_000 },
  });

const mcp = Bun.spawn([server.command, ...server.args], { stdin: "pipe", stdout: "pipe", stderr: "ignore" });
const replies = mcp.stdout.getReader();
async function request(method: string, params: object) {
  try {
    await mcp.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: method, method, params })}\n`);
    await mcp.stdin.flush();
  } catch {
    // Claude Code outlives a server that has been killed.
    return;
  }
  for (let chunk = await replies.read(); !chunk.done && chunk.value.at(-1) !== 10; ) chunk = await replies.read();
}

const record = (line: object) => appendFileSync(transcript, `${JSON.stringify(line)}\n`);

async function submit(prompt: string) {
  if (prompt === "/quit") process.exit(0);
  if (!prompt || (await hook("UserPromptSubmit", { prompt })).includes('"block"')) return;
  const isBrief = brief === undefined;
  brief ??= prompt;
  record({ type: "user", message: { content: prompt } });
  if (isBrief && /^LIMIT$/m.test(brief)) {
    const rate_limits = { five_hour: { used_percentage: 100, resets_at: Math.floor(Date.now() / 1000) } };
    await pipe(["sh", "-c", settings.statusLine.command], { rate_limits });
    await hook("StopFailure", { error: "rate_limit", last_assistant_message: "You've hit your session limit" });
    return;
  }
  working = true;
  draw();
  const steps = /^# Review this work$/m.test(brief) ? APPROVAL : brief;
  for (const [, line] of steps.matchAll(/^RUN: (.*)$/gm)) {
    await Bun.spawn(["sh", "-c", line], { stdout: "ignore", stderr: "ignore" }).exited;
    const reply = JSON.parse((await hook("PostToolUse", { tool_name: "Bash" })) || "{}");
    const context = reply.hookSpecificOutput?.additionalContext;
    if (context) record({ type: "attachment", attachment: { type: "hook_additional_context", content: [context] } });
  }
  for (const [, name, input] of steps.matchAll(/^TOOL: (\w+) (.*)$/gm)) {
    await request("tools/call", { name: `cosaw_${name}`, arguments: JSON.parse(input) });
  }
  const blocks = isBrief && /^BLOCK$/m.test(brief);
  if (blocks) await request("tools/call", { name: "cosaw_report_blocked", arguments: { reason: "Which way?" } });
  working = false;
  draw();
  await hook("Stop", {
    last_assistant_message: blocks || /^STAY$/m.test(brief) ? "Waiting." : "Done.\n===PHASE_COMPLETE===",
  });
  await statusline(2000);
}

function type(key: string) {
  if (key === "\x15") draft = "";
  if (key !== "\r" || (draft !== "/quit" && lostEnters-- > 0)) return;
  const prompt = draft;
  draft = "";
  if (prompt === "/quit" || !(lostPastes-- > 0)) submit(prompt);
}

process.stdin.setRawMode(true);
process.stdin.setEncoding("utf8");
process.stdout.write("\x1b[?2004h");
let pending = "";
process.stdin.on("data", (chunk) => {
  pending += chunk;
  while (pending) {
    if (pending.startsWith("\x1b")) {
      const end = pending.indexOf("\x1b[201~");
      if (end < 0) break;
      draft += pending.slice(6, end);
      pending = pending.slice(end + 6);
    } else {
      type(pending[0]);
      pending = pending.slice(1);
    }
  }
  draw();
});
draw();
await hook("SessionStart", { source: brief ? "resume" : "startup" });
await request("initialize", {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "fake", version: "0" },
});
await request("tools/list", {});
await statusline(0);
