/** From spawning an MCP server to its answer to `tools/list`, against the MCP project's own memory server on Node. */
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { start } from "../../src/host/program.ts";
import { compiledBinary } from "../support/binary.ts";
import { benchmark, compare, interleave } from "../support/measure.ts";
import { scratchFolder } from "../support/scratch.ts";

const ROUNDS = 40;
const HELLO = {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "bench", version: "0" },
};

/** By hand, because the SDK's client compiles every schema that it is sent, and that time is not the server's. */
async function timeToTools(command: string[], home: string) {
  const began = performance.now();
  const server = start(command, {
    cwd: home,
    env: { HOME: home },
    stdin: "pipe",
    stdout: "pipe",
    stderr: "ignore",
  });
  const replies = createInterface({ input: Readable.fromWeb(server.stdout) })[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({ id: 1, method: "initialize", params: HELLO });
  await replies.next();
  send({ method: "notifications/initialized" });
  send({ id: 2, method: "tools/list" });
  const { value } = await replies.next();
  const elapsed = performance.now() - began;
  server.kill();
  await server.exited;
  if (!JSON.parse(value ?? "{}").result?.tools.length) throw new Error(`${command.join(" ")} listed no tools.`);
  return elapsed;
}

await benchmark(async () => {
  // `bun run` puts a `node` on PATH that is Bun, where there is no real one.
  const node = Bun.which("node");
  if (!node || node.includes("bun-node")) throw new Error("This benchmark needs Node, which its peer runs on.");
  const peer = [node, Bun.resolveSync("@modelcontextprotocol/server-memory/dist/index.js", import.meta.dir)];
  const [cosaw, cosmix] = [await compiledBinary("cosaw-mcp"), await compiledBinary("cosmix-mcp")];
  const home = scratchFolder("home");
  const { memory, ...ours } = await interleave(ROUNDS, {
    "cosaw-mcp mcp": () => timeToTools([cosaw, "mcp"], home),
    memory: () => timeToTools(peer, home),
    "cosaw-mcp agent": () => timeToTools([cosaw, "agent"], home),
    "cosmix-mcp": () => timeToTools([cosmix], home),
  });
  for (const [name, time] of Object.entries(ours)) compare(`${name}, against server-memory`, time, memory, 0.5);
});
