import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startBridge } from "../../cosmix/support/bridge.ts";
import { json, TestBroker } from "../../cosmix/support/broker.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { until } from "../../support/until.ts";

const connected = async (bridge) => (await bridge.call("mcp_status")).data.broker_connected;

test("the first Bus call connects, and later ones share its connection", async () => {
  await using bridge = await startBridge();
  expect(await connected(bridge)).toBe(false);
  expect(bridge.broker.connections).toBe(0);
  bridge.broker.peers.set("demo", () => ({}));
  const [ping, services, info, peers] = await Promise.all(
    ["noded_ping", "bus_list_services", "bus_node_info", "bus_list_peers"].map((tool) => bridge.ok(tool)),
  );
  expect(ping).toStartWith('{"pong":true,');
  expect(services).toBe(JSON.stringify([{ name: "demo", schema_version: 1 }], null, 2));
  expect(JSON.parse(info).node).toBe("alpha");
  expect(JSON.parse(peers).peers[0].name).toBe("beta");
  expect(bridge.broker.connections).toBe(1);
  expect(await connected(bridge)).toBe(true);
});

test("bus_call puts exactly one well-formed request on the wire", async () => {
  await using bridge = await startBridge();
  bridge.broker.peers.set("demo", () => json({ sum: 3 }));
  const { data } = await bridge.call("bus_call", { to: "demo", command: "demo.add", args: '{"a":1,"b":2}' });
  expect(data).toEqual({ result: { sum: 3 }, rc: 0 });
  await bridge.ok("bus_call", { to: "demo", command: "demo.add", args: "null" });
  expect(bridge.broker.wire.map(({ raw }) => raw)).toEqual([
    '---\ncommand: demo.add\nfrom: anonymous\nid: 1\nto: demo\ntype: request\n---\n{"a":1,"b":2}\n',
    "---\ncommand: demo.add\nfrom: anonymous\nid: 2\nto: demo\ntype: request\n---\n",
  ]);
});

test("bus_call reads every kind of answer", async () => {
  await using bridge = await startBridge();
  const call = { to: "demo", command: "demo.do" };
  const answered = async (answer) => {
    bridge.broker.peers.set("demo", () => answer);
    return (await bridge.call("bus_call", call)).text;
  };
  const failed = "ERROR: demo.do to demo failed with rc";
  expect(await answered({})).toBe('{"result":null,"rc":0}');
  expect(await answered({ body: "plain words" })).toBe('{"result":"plain words","rc":0}');
  expect(await answered({ rc: 5, body: "[1]" })).toBe('{"result":[1],"rc":5}');
  expect(await answered({ body: "18446744073709551615" })).toBe('{"result":18446744073709551615,"rc":0}');
  expect(await answered({ rc: 20, error: "header", body: '{"error":"field"}' })).toBe(`${failed} 20: header`);
  expect(await answered({ rc: 10, body: '{"error":"field"}' })).toBe(`${failed} 10: field`);
  expect(await answered({ rc: 10, body: "raw" })).toBe(`${failed} 10: raw`);
  expect(await answered({ rc: "garbled" })).toBe(`${failed} 10: unknown error`);
});

test("a peer's error is also given as data", async () => {
  await using bridge = await startBridge();
  bridge.broker.peers.set("demo", () => ({ rc: 20, error: "broken" }));
  expect(await bridge.call("bus_call", { to: "demo", command: "demo.do" })).toMatchObject({
    isError: true,
    data: { result: { outcome: "application_error", rc: 20, message: "broken" }, rc: 20 },
  });
});

test("forged headers and malformed arguments are refused before connecting", async () => {
  await using bridge = await startBridge();
  const calls = [
    { to: "demo\nfrom: root", command: "demo.do" },
    { to: "demo", command: "demo.do\n---\n" },
    { to: "demo", command: "demo.do\rto: term" },
    { to: " ", command: "demo.do" },
    { to: "demo", command: "demo.do", args: "{a: 1}" },
  ];
  for (const call of calls) expect(await bridge.refused("bus_call", call)).toContain("Nothing was sent.");
  expect(bridge.broker.connections).toBe(0);
});

test("with no broker the error names the address and the way out, and a later broker is found", async () => {
  await using bridge = await startBridge();
  bridge.broker.goDown();
  for (const tool of ["noded_ping", "term_list"]) {
    const refusal = await bridge.refused(tool);
    expect(refusal).toContain(`${bridge.broker.url} (from COSMIX_BUS_URL). Nothing was sent.`);
    expect(refusal).toContain("cosmix-mcp --local");
  }
  bridge.broker.comeBack();
  await bridge.ok("noded_ping");
  expect(bridge.broker.takeVerbs()).toEqual(["noded.ping"]);
});

test("a call cut off by a restart fails at once and is never replayed", async () => {
  await using bridge = await startBridge();
  bridge.broker.peers.set("demo", () => bridge.broker.goDown());
  expect(await bridge.refused("bus_call", { to: "demo", command: "demo.pay" })).toContain("may have taken effect");
  expect(await connected(bridge)).toBe(false);
  bridge.broker.comeBack();
  await bridge.ok("noded_ping");
  expect(bridge.broker.takeVerbs()).toEqual(["noded.ping"]);
});

test("a call fails at its deadline, and its late answer goes to nobody", async () => {
  await using bridge = await startBridge({ env: { COSMIX_MCP_TOOL_DEADLINE_SECS: "1" } });
  const late = Promise.withResolvers();
  bridge.broker.peers.set("slow", () => late.promise);
  const refusal = await bridge.refused("bus_call", { to: "slow", command: "slow.do" });
  expect(refusal).toMatch(/deadline of 1s.*may have taken effect/);
  late.resolve(json("late"));
  const ping = await until("a ping within the deadline", async () => {
    const { text, isError } = await bridge.call("noded_ping");
    return !isError && text;
  });
  expect(ping).toContain("pong");
});

test("the broker is found through node.conf.mix", async () => {
  using broker = new TestBroker();
  const etc = scratchFolder("etc");
  writeFileSync(join(etc, "node.conf.mix"), `wg_ip: "127.0.0.1"\nnoded: { port: ${broker.port} }\n`);
  await using bridge = await startBridge({ env: { COSMIX_BUS_URL: "", COSMIX_ETC: etc } });
  await bridge.ok("noded_ping");
  expect((await bridge.call("mcp_status")).data.broker_address).toBe(broker.url);
});
