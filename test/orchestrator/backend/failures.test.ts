import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CliBackend } from "../../../src/orchestrator/backend/cli.ts";
import { McpBackend } from "../../../src/orchestrator/backend/mcp.ts";
import { scratchFolder } from "../../support/scratch.ts";

const BACKENDS = [
  ["cli", (env) => new CliBackend(env)],
  ["mcp", (env) => new McpBackend(env, () => {})],
];
const ONE = { workflow_id: "w" };

function dyingEngine() {
  const folder = scratchFolder();
  const [COSAW_MCP_BIN, CALLS_FILE, DIE_FILE] = ["cosaw-mcp", "calls", "die"].map((name) => join(folder, name));
  const script = join(import.meta.dir, "../support/dying-engine.ts");
  writeFileSync(COSAW_MCP_BIN, '#!/bin/sh\nexec "$BUN" "$SCRIPT" "$@"\n', { mode: 0o755 });
  return {
    env: { HOME: folder, BUN: process.execPath, SCRIPT: script, COSAW_MCP_BIN, CALLS_FILE, DIE_FILE },
    dieInNextCall: () => writeFileSync(DIE_FILE, ""),
    calls: () => [...readFileSync(CALLS_FILE, "utf8").matchAll(/(\w+) (\d+)/g)].map(([, name, pid]) => ({ name, pid })),
  };
}

test("one MCP process serves every call, and a read survives its death", async () => {
  const engine = dyingEngine();
  await using backend = new McpBackend(engine.env, () => {});
  await Promise.all([backend.call("workflow_get", ONE), backend.call("workflow_get", ONE)]);
  engine.dieInNextCall();
  expect(await backend.call("workflow_get", ONE)).toMatchObject({ id: "w" });
  const pids = engine.calls().map(({ pid }) => pid);
  expect(pids.map((pid) => pid === pids[0])).toEqual([true, true, true, false]);
});

test.each(BACKENDS)("%s never replays a change that died half way", async (_name, create) => {
  const engine = dyingEngine();
  await using backend = create(engine.env);
  engine.dieInNextCall();
  await expect(backend.call("workflow_cancel", ONE)).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("It may have taken effect"),
  });
  await backend.call("workflow_get", ONE);
  expect(engine.calls().map(({ name }) => name)).toEqual(["workflow_cancel", "workflow_get"]);
});

test.each(BACKENDS)("%s names a cosaw-mcp that is missing", async (_name, create) => {
  await using backend = create({ COSAW_MCP_BIN: "/nowhere/cosaw-mcp" });
  await expect(backend.call("workflow_get", ONE)).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("/nowhere/cosaw-mcp"),
  });
});
