import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { keysFor } from "../../src/engine/drivers/claude-code/keybindings.ts";
import { body, leadIn } from "../../src/engine/session/envelope.ts";
import { takeEvent } from "../../src/engine/session/intake.ts";
import { confirmHandover, settleHandover } from "../../src/engine/session/receipt.ts";
import { unreceived } from "../../src/engine/session/unread.ts";
import { Bus } from "../../src/engine/store/bus.ts";
import { patchSignals, readSignals } from "../../src/engine/store/signals.ts";
import { WorkflowStore } from "../../src/engine/store/workflow-store.ts";
import { appendLine } from "../../src/host/json-lines.ts";
import { liveTask, recordAfter } from "../support/records.ts";
import { writeFiles } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";

const SESSION = "phase-1-a";
const ID = "0123abcd";
const PROMPT = leadIn(ID, "message", "file") + body(ID, "Use SQLite.");

/** A briefed agent's files, with the test in the part of Claude Code. */
function briefedAgent() {
  const folder = scratchFolder();
  const transcript = join(folder, "transcript.jsonl");
  const store = new WorkflowStore({ home: folder, live: folder }, "w");
  const phases = [{ phase: "1", slug: "a", task: liveTask(SESSION) }];
  store.create(recordAfter([], { state: { is: "running" }, phases }));
  const bus = new Bus(store.folder);
  const runtime = { store, bus, folderOf: () => folder };
  const hook = (event) => takeEvent({ folder, inbox: SESSION, bus, store }, event);
  const write = (line) => appendLine(transcript, line);
  const send = (text) => bus.send({ from: "user", to: SESSION, kind: "message", text });
  patchSignals(folder, { briefed: true, briefed_in: "first", conversation: "first", transcript });
  write({ type: "user", message: { content: "The brief" } });
  send("Use SQLite.");
  return {
    folder,
    runtime,
    hook,
    write,
    send,
    beginPaste: () =>
      patchSignals(folder, { expected: { id: ID, what: "message", inbox: { from: 0, to: bus.unread(SESSION).to } } }),
    submit: (conversation = "first") => hook({ type: "prompt", text: PROMPT, conversation, transcript }),
    waiting: () => unreceived(bus, SESSION, folder).map(({ text }) => text),
    unread: () => bus.unread(SESSION).messages.map(({ text }) => text),
  };
}

describe("after a kill, a message is given again unless the conversation holds it", () => {
  test.each([
    ["as a prompt", { type: "user", message: { content: PROMPT } }, []],
    ["as a prompt that was queued", { type: "attachment", attachment: { type: "queued_command", prompt: PROMPT } }, []],
    ["nowhere", { type: "assistant" }, ["Use SQLite."]],
    ["only in the queue", { type: "queue-operation", content: PROMPT }, ["Use SQLite."]],
    ["only in a notice", { type: "system", preventContinuation: true, content: PROMPT }, ["Use SQLite."]],
    ["only in a subagent's", { type: "user", isSidechain: true, message: { content: PROMPT } }, ["Use SQLite."]],
  ])("%s", (_, line, unread) => {
    const agent = briefedAgent();
    agent.beginPaste();
    agent.submit();
    agent.write(line);
    expect([agent.unread(), agent.waiting()]).toEqual([[], ["Use SQLite."]]);
    settleHandover(agent.runtime, SESSION);
    expect([agent.unread(), agent.waiting()]).toEqual([unread, unread]);
  });

  test("the end of a parallel tool call proves nothing, and later messages keep their place", () => {
    const agent = briefedAgent();
    expect(agent.hook({ type: "tool" }).context).toContain("Use SQLite.");
    agent.send("And WAL.");
    expect(agent.hook({ type: "tool" }).context).toBeUndefined();
    settleHandover(agent.runtime, SESSION);
    expect(agent.unread()).toEqual(["Use SQLite.", "And WAL."]);
  });
});

test("a message that never shows in the conversation is given once more, and then a person is told", async () => {
  const agent = briefedAgent();
  const halts = [];
  for (let round = 0; round < 2; round++) {
    expect(agent.hook({ type: "tool" }).context).toContain("Use SQLite.");
    patchSignals(agent.folder, { turn: "stopped", active_at: 0 });
    await confirmHandover(agent.runtime, SESSION, { pid: process.pid });
    halts.push(agent.runtime.store.read().phases[0].task.state.hold?.cause);
  }
  expect(halts).toEqual([undefined, expect.stringContaining("2 times, but is not in its conversation")]);
});

test("a paste that the tool hook has overtaken is turned away", () => {
  const agent = briefedAgent();
  agent.beginPaste();
  expect(agent.hook({ type: "tool" }).context).toContain("Use SQLite.");
  expect(agent.submit().reject).toBeDefined();
});

test("a conversation that has not had the brief gets no message", () => {
  const agent = briefedAgent();
  expect(agent.hook({ type: "tool", conversation: "other" }).context).toBeUndefined();
  agent.beginPaste();
  expect(agent.submit("other").reject).toContain("has not had the brief");
  expect([readSignals(agent.folder).briefed, agent.unread()]).toEqual([false, ["Use SQLite."]]);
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
