import { rmSync } from "node:fs";
import { join } from "node:path";
import { SessionOutbox } from "../../../src/engine/session/outbox.ts";

/** The agent of driver.ts. It passes each prompt to the scripted model, and says what happens in its outbox. */

const folder = process.argv[2];
const outbox = new SessionOutbox(folder);
const place = { conversation: crypto.randomUUID(), transcript: "" };
const messages = [];

async function takeTurn(text) {
  outbox.write({ type: "prompt", automatic: false });
  messages.push({ role: "user", content: text });
  const body = JSON.stringify({ messages, tools: [{ name: "none" }] });
  const answer = await fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST", body });
  const message = JSON.parse((await answer.text()).match(/"text_delta","text":("[^"]*")/)[1]);
  outbox.write({ type: "stopped", message, background: 0 });
}

rmSync(join(folder, "socket"), { force: true });
Bun.serve({
  unix: join(folder, "socket"),
  async fetch(request) {
    const { id, text } = await request.json();
    const refusal = outbox.acceptPrompt({ id, intact: true, mark: id, ...place });
    if (!refusal) await takeTurn(text);
    return new Response();
  },
});
outbox.write({ type: "started", ...place, cleared: false });
outbox.write({ type: "reading", ...place, tokens: 0, window: 0, costUsd: 0 });
outbox.write({ type: "tools_listed" });
