import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../../src/host/processes/index.ts";
import { startBridge } from "../../cosmix/support/bridge.ts";
import { until } from "../../support/until.ts";

const startLocal = (env = {}) => startBridge({ args: ["--local"], env });
const list = async (bridge) => (await bridge.call("term_list")).data;
const sockets = ({ env }) => readdirSync(join(env.TMUX_TMPDIR, `tmux-${process.getuid()}`));
const fileWith = (path, length) =>
  until(path, () => existsSync(path) && readFileSync(path).length >= length && readFileSync(path, "utf8"));

test("the built-in node answers the broker's verbs, and leaves the real broker alone", async () => {
  await using bridge = await startLocal();
  expect(JSON.parse(await bridge.ok("noded_ping")).pong).toBe(true);
  expect(JSON.parse(await bridge.ok("bus_list_services")).map(({ name }) => name)).toEqual(["cosaw", "noded", "term"]);
  expect(JSON.parse(await bridge.ok("bus_node_info"))).toMatchObject({
    node: "local",
    noded: { pid: bridge.pid },
  });
  expect(JSON.parse(await bridge.ok("bus_list_peers")).peers).toEqual([]);
  for (const to of ["noded.local", "noded.local.bus", "local.bus"]) {
    expect(await bridge.ok("bus_call", { to, command: "noded.ping" })).toContain("pong");
  }
  const refused = (to, command = "x") => bridge.refused("bus_call", { to, command });
  expect(await refused("maild")).toEndWith("Service 'maild' not found");
  expect(await refused("term.beta")).toEndWith("Unknown mesh node: 'beta'");
  expect(await refused("term", "term.tbas")).toEndWith('Did you mean "term.tabs"?');
  expect(await refused("noded", "constructor")).toContain("has no verb");
  expect((await bridge.call("mcp_status")).data).toMatchObject({
    broker_connected: true,
    broker_address: "local",
  });
  expect(bridge.broker.connections).toBe(0);
});

test("every pane is a real shell in the server's folder", async () => {
  await using bridge = await startLocal();
  await bridge.ok("term_list");
  await bridge.ok("term_tab", { op: "new" });
  await bridge.ok("term_pane", { op: "split", dir: "h" });
  for (const pane of [1, 2, 3]) {
    await bridge.ok("term_type", { pane, text: `echo $((6 * 7)) > from-${pane}\n` });
    expect(await fileWith(join(bridge.env.HOME, `from-${pane}`), 3)).toBe("42\n");
  }
  expect((await list(bridge)).panes.map(({ x, y }) => [x, y])).toEqual([
    [0, 0],
    [41, 0],
  ]);
});

test("keys arrive byte for byte and in order, whatever they mean to tmux", async () => {
  await using bridge = await startLocal();
  await bridge.ok("term_list");
  await bridge.ok("term_type", { pane: 1, text: "stty raw -echo; echo > ready; cat > keys\n" });
  await fileWith(join(bridge.env.HOME, "ready"), 1);
  const everyByte = String.fromCharCode(...Array(128).keys());
  const parts = ["Enter", "C-c", "-l", "a;", "#{pane_id}", "", everyByte, "0123456789".repeat(800), "end\r\n"];
  await Promise.all(parts.map((text) => bridge.ok("term_type", { pane: 1, text })));
  const expected = parts.join("").replace(/\r?\n/g, "\r");
  expect(await fileWith(join(bridge.env.HOME, "keys"), expected.length)).toBe(expected);
});

test.each([
  ["its last tab is closed", (bridge) => bridge.ok("term_tab", { op: "close", id: 1 })],
  ["its last shell exits", (bridge) => bridge.ok("term_type", { pane: 1, text: "exit\n" })],
])("the terminal quits when %s, and the next is a new instance", async (_how, quit) => {
  await using bridge = await startLocal();
  const first = await list(bridge);
  await quit(bridge);
  await until("the shell to end", () => !isRunning(first.panes[0].child_pid));
  const refusal = await until("a refusal", async () => {
    const { text, isError } = await bridge.call("term_type", { pane: 1, text: "x" });
    return isError && text.includes("INVALID_ARGUMENT") && text;
  });
  expect(refusal).toContain("terminal restarted since term_list");
  const second = await list(bridge);
  expect(second.instance).not.toBe(first.instance);
  expect(second.panes[0].id).toBe(1);
  expect(sockets(bridge)).toEqual([`cosmix-${second.instance}`]);
});

test.each([
  // The SDK's own close would follow this with signals, after a wait that a busy host can outlast.
  ["its client leaves", (bridge) => bridge.client.transport._process.stdin.end()],
  ["it is asked to end", (bridge) => process.kill(bridge.pid, "SIGTERM")],
])("no shell or socket outlives the server when %s", async (_how, end) => {
  await using bridge = await startLocal();
  const { panes } = await list(bridge);
  await end(bridge);
  await until("both to end", () => !isRunning(bridge.pid) && !isRunning(panes[0].child_pid));
  expect(sockets(bridge)).toEqual([]);
});

test("no shell outlives a server that is killed", async () => {
  await using bridge = await startLocal();
  // One request and no pause, so that the kill comes as soon after the terminal's start as it can.
  const panes = await bridge.ok("bus_call", { to: "term", command: "term.panes" });
  const shell = Number(panes.match(/child_pid=(\d+)/)[1]);
  expect(isRunning(shell)).toBe(true);
  process.kill(bridge.pid, "SIGKILL");
  await until("the shell to end", () => !isRunning(shell));
});

test("the user's tmux configuration is not read", async () => {
  await using bridge = await startLocal();
  writeFileSync(join(bridge.env.HOME, ".tmux.conf"), "set -g default-command 'exit'\nnew-session -d\n");
  expect((await list(bridge)).panes).toMatchObject([{ id: 1 }]);
});

test("without tmux, the terminal says so and the rest works", async () => {
  await using bridge = await startLocal({ PATH: "/nonexistent" });
  expect(await bridge.refused("term_list")).toContain("tmux is not installed");
  await bridge.ok("noded_ping");
});
