import { describe, expect, test } from "bun:test";
import { startBridge } from "../../cosmix/support/bridge.ts";
import { fakeTerminal } from "../../cosmix/support/terminal.ts";
import { until } from "../../support/until.ts";

const TERMINALS = {
  "over the wire": async () => {
    const bridge = await startBridge();
    bridge.broker.peers.set("term", fakeTerminal(42));
    return bridge;
  },
  "with --local": () => startBridge({ args: ["--local"] }),
};

const list = async (bridge) => JSON.parse(await bridge.ok("term_list"));
const screen = async (bridge) => (await bridge.ok("term_snapshot")).split("--- screen ---")[1];
const shows = (bridge, text) => until(text, async () => (await screen(bridge)).includes(text));
const focus = (rows) => rows.map(({ id, active }) => (active ? `[${id}]` : id)).join(" ");

describe.each(Object.entries(TERMINALS))("a terminal %s", (_name, start) => {
  test("lists its tabs and panes, and shows its screen", async () => {
    await using bridge = await start();
    const { data } = await bridge.call("term_list");
    const shared = { id: 1, active: true, cols: 80, rows: 24, child_pid: expect.any(Number) };
    expect(Number.isSafeInteger(data.instance)).toBe(true);
    expect(data).toMatchObject({
      service: "term",
      tabs: [{ ...shared, title: expect.any(String) }],
      panes: [{ ...shared, tab: 1, x: 0, y: 0, w: expect.any(Number), h: expect.any(Number) }],
    });
    expect(await bridge.ok("term_snapshot")).toMatch(
      /^tab=1 pane=1 revision=\d+ cols=80 rows=24 cursor=\d+,\d+ child_pid=\d+ truncated=false lines_returned=24\n/,
    );
    const info = await bridge.call("bus_call", { to: "term", command: "INFO" });
    expect(info.data.result).toMatch(new RegExp(`\ninstance=${data.instance} pid=\\d+$`));
  });

  test("opens, selects and closes tabs", async () => {
    await using bridge = await start();
    const tab = (input) => bridge.ok("term_tab", input);
    expect(await tab({ op: "new" })).toMatch(/^opened id=2 tab=2 pane=2 revision=\d+ binding=/);
    expect(await tab({ op: "select", id: 1 })).toMatch(/^selected id=1 tab=1 pane=1 /);
    expect(focus((await list(bridge)).tabs)).toBe("[1] 2");
    expect(await bridge.refused("term_tab", { op: "close", id: 5 })).toBe("ERROR: not-found: tab id=5");
    expect(await bridge.refused("term_tab", { op: "select", id: 0 })).toBe("ERROR: not-found: tab id=0");
    expect(await tab({ op: "close", id: 1 })).toMatch(/^closed id=1 remaining=1 revision=\d+$/);
    await tab({ op: "new" });
    expect(focus((await list(bridge)).tabs)).toBe("2 [3]");
    await tab({ op: "close", id: 3 });
    expect(await tab({ op: "close", id: 2 })).toMatch(/^closed id=2 last revision=\d+$/);
  });

  test("splits, selects and closes panes", async () => {
    await using bridge = await start();
    const pane = (input) => bridge.ok("term_pane", input);
    await bridge.ok("term_tab", { op: "new" });
    expect(await pane({ op: "split", dir: "horizontal" })).toMatch(/^split id=3 dir=h tab=2 pane=3 /);
    expect(focus((await list(bridge)).panes)).toBe("2 [3]");
    expect(await pane({ op: "select", id: 2 })).toMatch(/^selected id=2 tab=2 pane=2 /);
    expect(await bridge.refused("term_pane", { op: "select", id: 1 })).toBe("ERROR: not-found: pane id=1");
    expect(await pane({ op: "close" })).toMatch(/^closed id=2 panes=1 tab=2 /);
    expect(await pane({ op: "close" })).toMatch(/^closed id=3 tab-closed tab=2 /);
    expect(focus((await list(bridge)).tabs)).toBe("[1]");
  });

  test("types into the pane or tab named, wherever the focus is", async () => {
    await using bridge = await start();
    await bridge.ok("term_list");
    await bridge.ok("term_tab", { op: "new" });
    expect(await bridge.ok("term_type", { pane: 1, text: "echo by-pane\n" })).toMatch(
      /^DIAGNOSTIC synthetic keys queued.* tab=1 pane=1 revision=\d+$/,
    );
    await bridge.ok("term_type", { tab: 1, text: "echo by-tab\n" });
    await bridge.ok("term_type", { pane: 2, text: "echo focused\n" });
    await shows(bridge, "focused");
    expect(await screen(bridge)).not.toContain("by-");
    await bridge.ok("term_tab", { op: "select", id: 1 });
    await shows(bridge, "by-pane");
    await shows(bridge, "by-tab");
    expect(await bridge.refused("term_type", { pane: 9, text: "x" })).toBe("ERROR: not-found: pane id=9");
  });

  test("refuses keys meant for another process", async () => {
    await using bridge = await start();
    const { service, instance } = await list(bridge);
    const refusal = await bridge.refused("term_type", {
      pane: 1,
      service,
      instance: instance + 1,
      text: "stray",
    });
    expect(JSON.parse(refusal.slice("ERROR: ".length)).error_code).toBe("INVALID_ARGUMENT");
    await bridge.ok("term_type", { pane: 1, service, instance, text: "meant" });
    await shows(bridge, "meant");
    expect(await screen(bridge)).not.toContain("stray");
  });

  test("fails a bad body with rc 10, before changing anything", async () => {
    await using bridge = await start();
    const before = await list(bridge);
    const bodies = [
      ["term.tab.new", "[]"],
      ["term.tab.new", '"text"'],
      ["term.tab.new", '{"surprise":1}'],
      ["term.tab.close", ""],
      ["term.tab.close", '{"id":"1"}'],
      ["term.tab.close", '{"id":-1}'],
      ["term.tab.close", '{"id":1.5}'],
      ["term.pane.split", '{"dir":"diagonal"}'],
      ["term.type", '{"text":"no selector"}'],
      ["term.type", '{"pane":1,"text":"café"}'],
      ["term.type", JSON.stringify({ pane: 1, text: "x".repeat(8192) })],
    ];
    for (const [command, args] of bodies) {
      expect(await bridge.refused("bus_call", { to: "term", command, args })).toContain("rc 10");
    }
    const after = await list(bridge);
    expect([after.instance, focus(after.tabs), focus(after.panes)]).toEqual([before.instance, "[1]", "[1]"]);
  });

  test("takes a request of exactly 8192 bytes, and no more", async () => {
    await using bridge = await start();
    const { instance } = await list(bridge);
    const room = 8192 - JSON.stringify({ pane: 1, instance, text: "" }).length;
    await bridge.ok("term_type", { pane: 1, text: "x".repeat(room) });
    expect(await bridge.refused("term_type", { pane: 1, text: "x".repeat(room + 1) })).toContain("8192 bytes");
  });
});
