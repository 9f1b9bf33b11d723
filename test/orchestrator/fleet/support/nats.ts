import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { readText } from "../../../../src/host/files.ts";
import { start } from "../../../../src/host/program.ts";
import { scratchFolder } from "../../../support/scratch.ts";
import { until } from "../../../support/until.ts";
import { quietPort } from "../../support/ports.ts";

/** A real nats-server with JetStream, on a free loopback port. `config` is added to its configuration file. */
export async function startNats(config = "") {
  const program = Bun.which("nats-server", { PATH: `${process.env.PATH}:/usr/sbin` });
  if (!program) throw new Error("nats-server is not installed. Run: sh scripts/setup.sh nats-server");
  const folder = scratchFolder("nats");
  const configFile = join(folder, "nats.conf");
  writeFileSync(configFile, `jetstream { store_dir: "${folder}" }\n${config}\n`);
  const port = quietPort();
  let runs = 0;
  let server: Bun.Subprocess;

  async function up() {
    const log = join(folder, `${++runs}.log`);
    const options = ["--addr", "127.0.0.1", "--port", port, "--config", configFile, "--log", log];
    server = start([program, ...options], { env: {}, stdin: "ignore", stdout: "ignore", stderr: "ignore" });
    await until("nats-server", () => {
      if (server.exitCode !== null) throw new Error(`nats-server has exited: ${readText(log)}`);
      return readText(log)?.includes("Server is ready");
    });
  }

  async function down(signal: NodeJS.Signals = "SIGKILL") {
    server.kill(signal);
    await server.exited;
  }

  await up();
  return {
    url: `nats://127.0.0.1:${port}`,
    port,
    up,
    down,
    [Symbol.asyncDispose]: down,
  };
}

/** A way to a server on loopback that a test can cut, for one client alone. */
export async function startCable(port: string) {
  const sockets = new Set<Socket>();
  let isPlugged = true;
  const proxy = createServer((near) => {
    if (!isPlugged) return near.destroy();
    const far = connect(Number(port), "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: `nats://127.0.0.1:${proxy.address().port}`,
    unplug() {
      isPlugged = false;
      for (const socket of sockets) socket.destroy();
    },
    plug() {
      isPlugged = true;
    },
    [Symbol.dispose]: () => void proxy.close(),
  };
}
