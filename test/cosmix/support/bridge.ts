import { join } from "node:path";
import { compiledBinary } from "../../support/binary.ts";
import { connectMcp } from "../../support/mcp-client.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { TestBroker } from "./broker.ts";

/** An environment in which every address, socket and folder is the test's own. */
export function bridgeEnvironment(busUrl: string, more: Record<string, string> = {}) {
  const home = scratchFolder("cosmix");
  return {
    PATH: process.env.PATH,
    SHELL: "/bin/sh",
    HOME: home,
    TMUX_TMPDIR: home,
    COSAW_HOME: join(home, "cosaw"),
    COSMIX_BUS_URL: busUrl,
    COSMIX_ETC: home,
    COSMIX_LOG_DIR: join(home, "logs"),
    COSMIX_JOURNAL_SOCKET: join(home, "journal.sock"),
    COSMIX_INDEXD_SOCKET: join(home, "indexd.sock"),
    ...more,
  };
}

/** The compiled binary under the SDK's client, with a broker of its own. */
export async function startBridge({ args = [], env: more = {} } = {}) {
  const broker = new TestBroker();
  const env = bridgeEnvironment(broker.url, more);
  const mcp = await connectMcp([await compiledBinary("cosmix-mcp"), ...args], env, env.HOME);
  return {
    ...mcp,
    broker,
    env,
    /** The text of a call that must succeed. */
    async ok(tool: string, input?: object) {
      const { text, isError } = await mcp.call(tool, input);
      if (isError) throw new Error(`${tool} failed: ${text}`);
      return text;
    },
    /** The text of a call that must fail. */
    async refused(tool: string, input?: object) {
      const { text, isError } = await mcp.call(tool, input);
      if (!isError || !text.startsWith("ERROR: ")) throw new Error(`${tool} was not refused: ${text}`);
      return text;
    },
    async [Symbol.asyncDispose]() {
      await mcp.client.close();
      broker.stop();
    },
  };
}
