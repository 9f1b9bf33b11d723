import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { toolsFor } from "../../src/cosaw/agent-tools.ts";
import { MAIN } from "../../src/engine/store/bus.ts";
import { outboxOf } from "../../src/engine/store/outbox.ts";
import { liveTask } from "../support/records.ts";
import { briefedSession, workflowOnDisk } from "../support/sessions.ts";

const SESSION = "phase-1-a";

function agentAtWork(role = "task") {
  const runtime = workflowOnDisk({ phases: [{ phase: "1", slug: "a", task: liveTask(SESSION) }] });
  const agent = briefedSession(runtime, SESSION, role);
  const call = (name, input = {}) =>
    toolsFor("task")
      .find((tool) => tool.name === name)
      .run(input, agent.outbox);
  const toMain = () => runtime.bus.unread(MAIN).messages.map(({ from, kind, text }) => `${from} ${kind} ${text}`);
  return { ...agent, runtime, call, toMain, events: join(outboxOf(agent.folder), "events.jsonl") };
}

function contentsOf(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => statSync(join(folder, file)).isFile());
  return new Map(files.map((file) => [file, readFileSync(join(folder, file), "utf8")]));
}

test("every hook and tool of an agent writes within its outbox alone", async () => {
  const { runtime, hook, call, look, folder } = agentAtWork();
  const { home } = runtime.store.repo;
  runtime.bus.send({ from: "user", to: SESSION, kind: "message", text: "Use SQLite." });
  look();
  const before = contentsOf(home);

  hook("UserPromptSubmit", { prompt: "Go on" });
  expect(hook("PostToolUse").context).toContain("Use SQLite.");
  for (const event of ["SessionStart", "PermissionRequest", "PreCompact", "PostCompact", "StopFailure"]) hook(event);
  await call("report_status", { message: "Half way" });
  await call("report_blocked", { reason: "Which port?" });
  await call("report_handoff", { notes: "The parser is done" });
  await call("report_complete", { summary: "Done" });
  await call("inbox_read");
  hook("Stop");

  const changed = [...contentsOf(home)].filter(([file, text]) => before.get(file) !== text).map(([file]) => file);
  expect(changed.length).toBeGreaterThan(0);
  expect(changed.filter((file) => !file.startsWith(relative(home, outboxOf(folder))))).toEqual([]);
  expect(look()).toMatchObject({ claim: { report: { summary: "Done" }, settled: true }, handed: { what: "message" } });
});

test("a report reaches the main session once, also if the engine dies before it has noted how far it read", async () => {
  const { call, look, folder, toMain } = agentAtWork();
  const signals = readFileSync(join(folder, "signals.json"));
  await call("report_blocked", { reason: "Which port?" });
  look();
  writeFileSync(join(folder, "signals.json"), signals);
  expect(look().blocked).toBe("Which port?");
  expect(toMain()).toEqual([`${SESSION} blocked Which port?`]);
});

test("an agent cannot choose the sender or the recipient of what it says", () => {
  const { outbox, look, toMain, runtime } = agentAtWork();
  outbox.write({ type: "report", report: { kind: "status", text: "Land it", from: "user", to: "phase-2-b" } });
  look();
  expect([toMain(), runtime.bus.unread("phase-2-b").messages]).toEqual([[`${SESSION} status Land it`], []]);
});

test("a report from a role that has no such tool is ignored", () => {
  const { outbox, look } = agentAtWork("main");
  outbox.write({ type: "report", report: { kind: "complete", text: "Done", lessons: [] } });
  expect(look().claim).toBeUndefined();
});

test.each([
  "not JSON",
  "null",
  "[]",
  '{"id":"a","at":1,"type":"unknown"}',
  '{"id":"a","at":1,"type":"constructor"}',
  '{"id":"a","at":1,"type":"stopped","message":5,"background":0}',
  '{"id":"a","at":1,"type":"reading","conversation":"first","tokens":1,"window":1,"costUsd":-5}',
  '{"id":"a","at":1,"type":"report","report":{"kind":"complete"}}',
])("the line %s is passed over, and the next one counts", async (line) => {
  const { call, look, events, toMain } = agentAtWork();
  const { outbox_offset: _, ...before } = look();
  await call("report_status", { message: "One" });
  appendFileSync(events, `${line}\n`);
  await call("report_status", { message: "Two" });
  expect(look()).toMatchObject(before);
  expect(toMain()).toEqual([`${SESSION} status One`, `${SESSION} status Two`]);
});

test("a link in the outbox's place is not followed", async () => {
  const other = agentAtWork();
  await other.call("report_complete", { summary: "Done" });
  const { call, look, events } = agentAtWork();
  await call("report_status", { message: "One" });
  rmSync(events);
  symlinkSync(other.events, events);
  expect(look().claim).toBeUndefined();
});
