import { describe, expect, test } from "bun:test";
import { keysFor } from "../../src/engine/drivers/claude-code/keybindings.ts";
import { confirmReceipt, settleReceipt } from "../../src/engine/session/receipt.ts";
import { unreceived } from "../../src/engine/session/unread.ts";
import { patchSignals } from "../../src/engine/store/signals.ts";
import { appendLine } from "../../src/host/json-lines.ts";
import { liveTask } from "../support/records.ts";
import { writeFiles } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";
import { briefedSession, workflowOnDisk } from "../support/sessions.ts";

const SESSION = "phase-1-a";

/** An agent with one message waiting. */
function briefedAgent() {
  const runtime = workflowOnDisk({ phases: [{ phase: "1", slug: "a", task: liveTask(SESSION) }] });
  const { bus } = runtime;
  const { folder, transcript, hook, look, paste } = briefedSession(runtime, SESSION);
  const write = (line) => appendLine(transcript, line);
  const send = (text) => bus.send({ from: "user", to: SESSION, kind: "message", text });
  /** The engine looks before and after, as it would at any change. */
  function watched(act) {
    look();
    const reply = act();
    look();
    return reply;
  }
  write({ type: "user", message: { content: "The brief" } });
  send("Use SQLite.");
  return {
    folder,
    runtime,
    look,
    write,
    send,
    paste,
    useTool: (session_id = "first") => watched(() => hook("PostToolUse", { session_id })),
    submit: (prompt, session_id = "first") => watched(() => hook("UserPromptSubmit", { prompt, session_id })),
    waiting: () => unreceived(bus, SESSION, folder).map(({ text }) => text),
    unread: () => bus.unread(SESSION).messages.map(({ text }) => text),
  };
}

describe("after a kill, a message is given again unless the conversation holds it", () => {
  test.each([
    ["as a prompt", (prompt) => ({ type: "user", message: { content: prompt } }), []],
    [
      "as a prompt that was queued",
      (prompt) => ({ type: "attachment", attachment: { type: "queued_command", prompt: prompt } }),
      [],
    ],
    ["nowhere", () => ({ type: "assistant" }), ["Use SQLite."]],
    ["only in the queue", (prompt) => ({ type: "queue-operation", content: prompt }), ["Use SQLite."]],
    ["only in a notice", (prompt) => ({ type: "system", preventContinuation: true, content: prompt }), ["Use SQLite."]],
    [
      "only in a subagent's",
      (prompt) => ({ type: "user", isSidechain: true, message: { content: prompt } }),
      ["Use SQLite."],
    ],
  ])("%s", (_, line, unread) => {
    const agent = briefedAgent();
    const prompt = agent.paste();
    agent.submit(prompt);
    agent.write(line(prompt));
    expect([agent.unread(), agent.waiting()]).toEqual([[], ["Use SQLite."]]);
    settleReceipt(agent.runtime, SESSION);
    expect([agent.unread(), agent.waiting()]).toEqual([unread, unread]);
  });

  test("the end of a parallel tool call proves nothing, and later messages keep their place", () => {
    const agent = briefedAgent();
    expect(agent.useTool().context).toContain("Use SQLite.");
    agent.send("And WAL.");
    expect(agent.useTool().context).toBeUndefined();
    settleReceipt(agent.runtime, SESSION);
    expect(agent.unread()).toEqual(["Use SQLite.", "And WAL."]);
  });
});

test("a message that never shows in the conversation is given once more, and then a person is told", async () => {
  const agent = briefedAgent();
  const halts = [];
  for (let round = 0; round < 2; round++) {
    expect(agent.useTool().context).toContain("Use SQLite.");
    patchSignals(agent.folder, { turn: "stopped", active_at: 0 });
    await confirmReceipt(agent.runtime, SESSION, { pid: process.pid });
    halts.push(agent.runtime.store.read().phases[0].task.state.hold?.cause);
  }
  expect(halts).toEqual([undefined, expect.stringContaining("2 times, but is not in its conversation")]);
});

test("a paste that the tool hook has overtaken is turned away", () => {
  const agent = briefedAgent();
  const prompt = agent.paste();
  expect(agent.useTool().context).toContain("Use SQLite.");
  expect(agent.submit(prompt).reject).toBeDefined();
});

test("a conversation that has not had the brief gets no message", () => {
  const agent = briefedAgent();
  expect(agent.useTool("other").context).toBeUndefined();
  const prompt = agent.paste();
  expect(agent.submit(prompt, "other").reject).toContain("has not had the brief");
  expect([agent.look().briefed, agent.unread()]).toEqual([false, ["Use SQLite."]]);
});

test("a renamed session keeps what its earlier conversations were sent", () => {
  const { bus } = briefedAgent().runtime;
  bus.moveInbox(SESSION, "phase-1-a-2");
  expect(bus.alreadyRead("phase-1-a-2").map(({ text }) => text)).toEqual(["Use SQLite."]);
  expect([bus.unread("phase-1-a-2").messages, bus.alreadyRead(SESSION)]).toEqual([[], []]);
});

test.each([
  [{}, ["Enter"]],
  [{ Return: "chat:newline" }, ["C-x", "Enter"]],
  [{ enter: null, "alt+enter": "chat:submit" }, ["\x1b[13;3u"]],
  [{ enter: null, "ctrl+x enter": null, "ctrl+k ctrl+j": "chat:submit" }, ["\x1b[107;5u", "\x1b[106;5u"]],
  [{ enter: null, "ctrl+x enter": null }, undefined],
])("with the keybindings %j, a prompt is submitted by %j", (bindings, keys) => {
  const folder = scratchFolder();
  writeFiles(folder, { "keybindings.json": JSON.stringify({ bindings: [{ context: "Chat", bindings }] }) });
  expect(keysFor("submit", { CLAUDE_CONFIG_DIR: folder })).toEqual(keys);
});
