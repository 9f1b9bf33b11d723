import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Environment } from "../program.ts";

/** Runs inside a sandbox, whose only way out is a Unix socket, and gives that socket addresses on loopback. */

function splice(one: Socket, other: Socket): void {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
}

async function listen(port: number, serve: (client: Socket) => void): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, serve).listen(port, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

function tunnel(client: Socket, proxySocket: string, port: number): void {
  const proxy = connect(proxySocket).on("error", () => client.destroy());
  client.on("error", () => proxy.destroy());
  proxy.on("end", () => client.end()).write(`CONNECT localhost:${port} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
  proxy.once("data", (reply: Buffer) => {
    if (!reply.toString().startsWith("HTTP/1.1 200")) return client.destroy();
    // A server that speaks first may have done so already.
    client.write(reply.subarray(reply.indexOf("\r\n\r\n") + 4));
    return splice(client, proxy);
  });
}

/** `ports` are the host's, which become the sandbox's too. Returns the variables that send programs to the proxy. */
export async function openBridge(proxySocket: string, ports: readonly number[]): Promise<Environment> {
  await Promise.all(ports.map((port) => listen(port, (client) => tunnel(client, proxySocket, port))));
  const url = `http://127.0.0.1:${await listen(0, (client) => splice(client, connect(proxySocket)))}`;
  // Loopback is the sandbox's own, where a test's servers are.
  const variables = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: "localhost,127.0.0.1,::1" });
  return {
    ...Object.fromEntries(
      variables.flatMap(([name, value]) => [name, name.toUpperCase()].map((each) => [each, value])),
    ),
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTPS_PROXY: url,
  };
}
