import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { readFileSync } from "node:fs";
import { startBridge } from "../../cosmix/support/bridge.ts";
import { json } from "../../cosmix/support/broker.ts";
import { fakeTerminal } from "../../cosmix/support/terminal.ts";

// Some of these wait out the real probe and ping.
setDefaultTimeout(120_000);

const MEBIBYTE = 1024 * 1024;
const BUS_PROBLEM =
  /^ERROR: the broker stopped answering while probing for a CosMix terminal \(.+\) — this is a Bus problem, not a wedged terminal\. Check cosmix-noded\. Nothing was sent\.$/;
const UNRESPONSIVE =
  "ERROR: CosMix terminal registered but unresponsive: term did not answer INFO within 3s (wedged, or shutting down). No other frontend is registered. Nothing was sent.";

/** A healthy terminal, but for the verbs given. */
async function bridgeTo(overrides = {}, terminal = fakeTerminal(42)) {
  const bridge = await startBridge();
  bridge.broker.peers.set("term", (request) => (overrides[request.command] ?? terminal)(request, bridge.broker));
  return bridge;
}

describe("finding the terminal", () => {
  test("happens on every call, with no ping while all is well", async () => {
    await using bridge = await bridgeTo();
    await bridge.ok("term_list");
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list", "INFO", "term.tabs", "term.panes"]);
    await bridge.ok("term_pane", { op: "split", dir: "v" });
    expect(bridge.broker.wire.map(({ to, command, body }) => [to, command, body])).toEqual([
      ["noded", "noded.list", ""],
      ["term", "INFO", ""],
      ["term", "term.pane.split", '{"dir":"v"}'],
    ]);
  });

  test("ignores bterm, and notices a terminal that starts later", async () => {
    await using bridge = await startBridge();
    bridge.broker.peers.set("bterm", fakeTerminal(7));
    expect(await bridge.refused("term_tab", { op: "new" })).toBe(
      "ERROR: no CosMix terminal is registered on the Bus (looked for term) — start one with mix --gui. Nothing was sent.",
    );
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list"]);
    bridge.broker.peers.set("term", fakeTerminal(42));
    expect((await bridge.call("term_list")).data.instance).toBe(42);
  });

  test("accepts a broker that lists bare names", async () => {
    await using bridge = await bridgeTo();
    bridge.broker.peers.set("noded", () => json(["indexd", "term"]));
    expect(await bridge.ok("term_snapshot")).toContain("--- screen ---");
  });

  test.concurrent("blames a wedged terminal, once the broker has answered a ping", async () => {
    await using bridge = await bridgeTo({ INFO: () => undefined });
    bridge.broker.peers.set("bterm", fakeTerminal(7));
    expect(await bridge.refused("term_tab", { op: "new" })).toBe(UNRESPONSIVE);
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list", "INFO", "noded.ping"]);
  });

  test.concurrent("blames a broker that falls silent during the probe", async () => {
    await using bridge = await bridgeTo({
      INFO: (_request, broker) => {
        broker.wedged = true;
        return undefined;
      },
    });
    expect(await bridge.refused("term_tab", { op: "new" })).toMatch(BUS_PROBLEM);
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list", "INFO", "noded.ping"]);
  });

  test.concurrent("blames a broker that never lists its services", async () => {
    await using bridge = await bridgeTo();
    bridge.broker.wedged = true;
    expect(await bridge.refused("term_snapshot")).toMatch(BUS_PROBLEM);
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list"]);
  });

  test("blames a broker that hangs up during the probe, even if it is back at once", async () => {
    await using bridge = await bridgeTo({ INFO: (_request, broker) => broker.dropConnections() });
    expect(await bridge.refused("term_tab", { op: "new" })).toMatch(BUS_PROBLEM);
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list", "INFO"]);
  });

  test("sends nothing to a terminal that vanishes after it was listed", async () => {
    await using bridge = await bridgeTo({ INFO: () => ({ rc: 10, error: "Service 'term' disconnected" }) });
    expect(await bridge.refused("term_pane", { op: "close" })).toBe(UNRESPONSIVE);
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list", "INFO", "noded.ping"]);
  });

  test("never claims that nothing was sent once the verb has left", async () => {
    await using bridge = await bridgeTo({ "term.tab.new": (_request, broker) => broker.dropConnections() });
    const refusal = await bridge.refused("term_tab", { op: "new" });
    expect(refusal).toContain("may have taken effect");
    expect(refusal).not.toContain("Nothing was sent");
    await bridge.ok("noded_ping");
    expect(bridge.broker.takeVerbs()).toEqual(["noded.list", "INFO", "term.tab.new", "noded.ping"]);
  });
});

describe("term_type", () => {
  test("goes straight to the process that was last listed", async () => {
    await using bridge = await bridgeTo();
    await bridge.ok("term_list");
    bridge.broker.takeVerbs();
    await bridge.ok("term_type", { pane: 1, text: "ls\n" });
    expect(bridge.broker.wire.map(({ command, body }) => [command, JSON.parse(body)])).toEqual([
      ["term.type", { pane: 1, instance: 42, text: "ls\n" }],
    ]);
  });

  test("needs a listing, or the instance from one", async () => {
    await using bridge = await bridgeTo();
    for (const input of [{}, { service: "term" }]) {
      const refusal = await bridge.refused("term_type", { pane: 1, text: "x", ...input });
      expect(refusal).toMatch(/INVALID_ARGUMENT.*call term_list first/);
    }
    await bridge.ok("term_type", { pane: 1, text: "x", service: "term", instance: 42 });
    expect(bridge.broker.takeVerbs()).toEqual(["term.type"]);
  });

  test("stays bound to the listed process when the terminal restarts", async () => {
    await using bridge = await bridgeTo();
    await bridge.ok("term_list");
    bridge.broker.peers.set("term", fakeTerminal(43));
    await bridge.ok("term_snapshot");
    bridge.broker.takeVerbs();
    const refusal = await bridge.refused("term_type", { pane: 1, text: "stray" });
    expect(refusal).toMatch(/INVALID_ARGUMENT.*terminal restarted since term_list/);
    expect(bridge.broker.takeVerbs()).toEqual(["term.type"]);
    await bridge.ok("term_list");
    await bridge.ok("term_type", { pane: 1, text: "meant" });
    expect(await bridge.ok("term_snapshot")).toEndWith("--- screen ---\nmeant");
  });

  test("does not fall back to another frontend", async () => {
    await using bridge = await bridgeTo();
    await bridge.ok("term_list");
    bridge.broker.peers = new Map([["bterm", fakeTerminal(42)]]);
    bridge.broker.takeVerbs();
    expect(await bridge.refused("term_type", { pane: 1, text: "x" })).toContain("the terminal has exited");
    expect(bridge.broker.takeVerbs()).toEqual(["term.type"]);
  });

  test("leaves the token out for a terminal too old to have one", async () => {
    await using bridge = await bridgeTo({}, fakeTerminal(undefined));
    const { service, instance } = (await bridge.call("term_list")).data;
    expect(instance).toBeNull();
    await bridge.ok("term_type", { pane: 1, text: "x", service, instance });
    expect(bridge.broker.wire.at(-1).body).toBe('{"pane":1,"text":"x"}');
  });
});

test("a listing torn by a restart is refused, and binds nothing", async () => {
  await using bridge = await bridgeTo({ "term.panes": fakeTerminal(43) });
  expect(await bridge.refused("term_list")).toContain("different term processes");
  expect(await bridge.refused("term_type", { pane: 1, text: "x" })).toContain("call term_list first");
});

test("invalid arguments never reach the Bus", async () => {
  await using bridge = await bridgeTo();
  const bound = { instance: 42, text: "x" };
  const calls = [
    ["term_type", bound, "pane or tab is required"],
    ["term_type", { ...bound, pane: 0 }, "count from 1"],
    ["term_type", { ...bound, tab: 0 }, "count from 1"],
    ["term_type", { ...bound, pane: -1 }, "pane must be a whole number"],
    ["term_type", { ...bound, pane: 1, service: "bterm" }, "bterm is retired"],
    ["term_type", { ...bound, pane: 1, service: "indexd" }, "unknown service"],
    ["term_type", { ...bound, pane: 1, text: "naïve" }, "must be ASCII"],
    ["term_type", { ...bound, pane: 1, text: "\n".repeat(4100) }, "exceeds 8192 bytes"],
    ["term_tab", { op: "rename" }, "op must be one of"],
    ["term_tab", { op: "select" }, "id is required"],
    ["term_tab", { op: "close" }, "id is required"],
    ["term_pane", { op: "split" }, "dir is required"],
    ["term_pane", { op: "split", dir: "diagonal" }, "dir must be one of"],
    ["term_pane", { op: "select" }, "id is required"],
    ["term_pane", { op: "close", id: 2 }, "closes the active pane"],
    ["term_snapshot", { pane: 2 }, "unknown key"],
  ];
  for (const [tool, input, reason] of calls) expect(await bridge.refused(tool, input)).toContain(reason);
  expect(bridge.broker.connections).toBe(0);
});

test("a reply is cut to fit, and at most 1 MiB of it is kept, cut between characters", async () => {
  const huge = () => ({ body: "€".repeat(MEBIBYTE) });
  await using bridge = await bridgeTo({ "term.snapshot": huge, "term.tabs": huge });
  const reply = await bridge.ok("term_snapshot");
  expect(reply.length).toBeLessThan(50_000);
  const snapshot = readFileSync(reply.match(/All of it is in (.*)$/)[1], "utf8");
  expect(Buffer.byteLength(snapshot)).toBeWithin(MEBIBYTE - 512, MEBIBYTE + 1);
  expect(snapshot.replaceAll("€", "")).toBe("\n[truncated: the reply was 3145728 bytes, and the limit is 1 MiB]");
  expect(await bridge.refused("term_list")).toContain("over 1 MiB");
});
