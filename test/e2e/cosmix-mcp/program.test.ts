import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { bridgeEnvironment, startBridge } from "../../cosmix/support/bridge.ts";
import { TestBroker } from "../../cosmix/support/broker.ts";
import { compiledBinary } from "../../support/binary.ts";

const TOOLS = `
  bus_call bus_list_services bus_node_info bus_list_peers noded_ping
  term_list term_snapshot term_type term_tab term_pane
  log_tail log_search
  context_search index_workspace knowledge_digest knowledge_brief
  skills_retrieve skills_store skills_refine skills_list skills_delete skills_graduate
  docs_feedback journal_feedback memory_feedback journal_supersede
  mix_execute mcp_status`;

test("it serves the 28 tools, having connected to nothing", async () => {
  await using bridge = await startBridge();
  expect(bridge.tools.map(({ name }) => name).sort()).toEqual(TOOLS.trim().split(/\s+/).sort());
  expect(bridge.broker.connections).toBe(0);
});

test("null stands for an argument that is left out", async () => {
  await using bridge = await startBridge();
  await bridge.ok("bus_call", { to: "noded", command: "noded.ping", args: null });
  expect(bridge.broker.wire).toMatchObject([{ command: "noded.ping", body: "" }]);
  expect(await bridge.refused("bus_call", { to: null, command: "noded.ping" })).toContain("to is required");
});

test("--local before a command gives it the built-in node, and the command's exit code stands", async () => {
  using broker = new TestBroker();
  const env = bridgeEnvironment(broker.url);
  const script = join(env.HOME, "node.mix");
  writeFileSync(script, "send noded noded.info\nprint $result.node\nexit(7)\n");
  const binary = await compiledBinary("cosmix-mcp");
  expect(await run([binary, "--local", "mix", script], { env })).toMatchObject({
    code: 7,
    stdout: "local\n",
  });
  expect(await run([binary, "mix", script], { env })).toMatchObject({ code: 7, stdout: "alpha\n" });
});

test("a setting that makes no sense stops the server with one plain line", async () => {
  using broker = new TestBroker();
  const env = bridgeEnvironment(broker.url, { COSMIX_MCP_TOOL_DEADLINE_SECS: "2m" });
  expect(await run([await compiledBinary("cosmix-mcp")], { env })).toMatchObject({
    code: 1,
    stderr: 'COSMIX_MCP_TOOL_DEADLINE_SECS is "2m". Set it to a number of seconds, or 0 for none.\n',
  });
});
