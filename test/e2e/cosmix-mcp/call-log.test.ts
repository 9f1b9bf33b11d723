import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { startBridge } from "../../cosmix/support/bridge.ts";
import { until } from "../../support/until.ts";

const SECRET = "hunter2-9f8e7d6c";
const logFile = ({ env }) => join(env.COSMIX_LOG_DIR, "cosmix-mcp.log");

/** Like journald, it closes its own half of each stream at once. */
async function listenAsJournal(path) {
  const streams = [];
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const index = streams.push("") - 1;
    socket.end().on("data", (chunk) => {
      streams[index] += chunk;
    });
  });
  await new Promise((resolve) => server.listen(path, resolve));
  return { streams, [Symbol.dispose]: () => server.close() };
}

/** Passes the secret as a value, nested, as a tool's name, and back in results and errors. */
async function logsAfterHandlingSecret(env) {
  await using bridge = await startBridge({ env });
  using journal = await listenAsJournal(bridge.env.COSMIX_JOURNAL_SOCKET);
  bridge.broker.peers.set("echo", ({ body }) => ({ body }));
  expect(await bridge.ok("bus_call", { to: "echo", command: SECRET, args: `"${SECRET}"` })).toContain(SECRET);
  expect(await bridge.refused("bus_call", { to: SECRET, command: "x" })).toContain(SECRET);
  await bridge.refused(SECRET);
  for (const { name } of bridge.tools) await bridge.refused(name, { text: SECRET, nested: [{ [SECRET]: SECRET }] });
  expect(await bridge.ok("mcp_status")).not.toContain(SECRET);
  const logs = () => [bridge.stderr(), readFileSync(logFile(bridge), "utf8"), journal.streams.join("")];
  await until("the last line everywhere", () => logs().every((log) => log.includes("mcp_status ok")));
  expect(journal.streams).toEqual([expect.stringMatching(/^cosmix-mcp\n\n6\n0\n0\n0\n0\ntool call: bus_call /)]);
  for (const { name } of bridge.tools) expect(logs()[1]).toContain(`tool done: ${name} is_error`);
  return logs();
}

test("a secret reaches no log, even under a general RUST_LOG=trace", async () => {
  for (const log of await logsAfterHandlingSecret({ RUST_LOG: "trace" })) expect(log).not.toContain(SECRET);
});

test("RUST_LOG=cosmix_mcp=trace logs arguments in full", async () => {
  for (const log of await logsAfterHandlingSecret({ RUST_LOG: "info,cosmix_mcp=trace" })) {
    expect(log).toContain(`tool args: bus_call {"to":"${SECRET}","command":"x"}`);
  }
});

test("each call leaves two lines in a private file that log_tail can read", async () => {
  await using bridge = await startBridge();
  await bridge.refused("log_tail", { file: "bus", lines: 5 });
  await bridge.ok("noded_ping");
  const lines = (await bridge.ok("log_tail", { file: "cosmix-mcp" })).split("\n");
  expect(lines.map((line) => line.replace(/^\S+Z cosmix-mcp\[\d+\] /, "").replace(/\d+ms/, "1ms"))).toEqual([
    "tool call: log_tail {file=<str:3 chars>, lines=5}",
    "tool done: log_tail is_error (1ms) -> [not_found]",
    "tool call: noded_ping {}",
    "tool done: noded_ping ok (1ms) -> [text:71 chars]",
    "tool call: log_tail {file=<str:10 chars>}",
  ]);
  expect(statSync(logFile(bridge)).mode & 0o777).toBe(0o600);
});

test("a full log gives way to a new one, and one older generation is kept", async () => {
  await using bridge = await startBridge();
  mkdirSync(bridge.env.COSMIX_LOG_DIR);
  for (const filler of ["a", "b"]) {
    writeFileSync(logFile(bridge), filler.repeat(4 * 1024 * 1024));
    expect(await bridge.ok("log_tail", { file: "cosmix-mcp" })).toEndWith("{file=<str:10 chars>}");
  }
  const logs = readdirSync(bridge.env.COSMIX_LOG_DIR).filter((name) => name.endsWith(".log"));
  expect(logs.sort()).toEqual(["cosmix-mcp.1.log", "cosmix-mcp.log"]);
  expect(statSync(logFile(bridge)).size).toBeLessThan(1024);
});

test("a log that cannot be written is reported once, and fails no call", async () => {
  await using bridge = await startBridge();
  writeFileSync(bridge.env.COSMIX_LOG_DIR, "a file, where the folder should be");
  await bridge.ok("noded_ping");
  await bridge.ok("mcp_status");
  await until("the last line", () => bridge.stderr().includes("mcp_status ok"));
  expect(bridge.stderr().match(/cannot write/g)).toHaveLength(1);
});

test("mcp_status counts every call, and lists the last 50, newest first", async () => {
  await using bridge = await startBridge();
  for (let call = 0; call < 55; call++) await bridge.ok("noded_ping");
  await bridge.refused("term_tab", { op: "shuffle" });
  const { data } = await bridge.call("mcp_status");
  expect(data).toMatchObject({ total_calls: 56, error_calls: 1, per_tool: { noded_ping: 55, term_tab: 1 } });
  expect(data.recent).toHaveLength(50);
  expect(data.recent.slice(0, 2)).toMatchObject([
    { tool: "term_tab", ok: false },
    { tool: "noded_ping", ok: true },
  ]);
  expect(Date.parse(data.started)).toBeLessThanOrEqual(Date.parse(data.recent.at(-1).at));
});
