import { lookup } from "node:dns/promises";
import type { LookupFunction, Socket } from "node:net";
import { type PrepareRequestFunctionResult, RequestError, Server } from "proxy-chain";
import type { Environment } from "../program.ts";
import { allows, type Destination, mayResolveTo, ruleFor, upstreamFor } from "./addresses.ts";

export interface ProxyOptions {
  rules: readonly string[];
  /** This host's own, which may name a proxy. */
  env: Environment;
  /** Is given the rule that would have allowed it, and returns what the client is told. */
  onRefusal(rule: string): string;
}

/** The library drops a client that has no IP address, as one on a Unix socket has not. */
class UnixSocketServer extends Server {
  override onConnection(socket: Socket): void {
    this.registerConnection(socket);
    socket.on("error", () => socket.destroy());
  }
}

/** The library knows an answer by this name, which minifying takes from its class. */
class Answer extends RequestError {
  override name = "RequestError";
}

/** The addresses that were checked are the ones that are connected to, whatever the name resolves to next. */
async function checkedLookup(host: string): Promise<LookupFunction> {
  const found = await lookup(host, { all: true }).catch(() => {
    throw new Answer(`${host} was not found.`, 502);
  });
  const addresses = found.filter(({ address }) => mayResolveTo(host, address));
  const [first] = addresses;
  if (!first) throw new Answer(`${host} leads back to this machine. Allow it as localhost and its port.`, 403);
  return (_, { all }, answer) => (all ? answer(null, addresses) : answer(null, first.address, first.family));
}

async function route(to: Destination, { rules, env, onRefusal }: ProxyOptions): Promise<PrepareRequestFunctionResult> {
  if (!allows(rules, to)) throw new Answer(onRefusal(ruleFor(to)), 403);
  const upstreamProxyUrl = upstreamFor(to, env);
  if (upstreamProxyUrl) return { upstreamProxyUrl };
  // An address needs no lookup, and was allowed as itself.
  if (/^([\d.]+|\[.*\])$/.test(to.host)) return {};
  return { dnsLookup: (await checkedLookup(to.host)) as PrepareRequestFunctionResult["dnsLookup"] };
}

/** Returns a function that serves one client of the proxy. */
export function createProxy(options: ProxyOptions): (client: Socket) => void {
  const proxy = new UnixSocketServer({
    prepareRequestFunction: ({ hostname, port }) => route({ host: hostname, port: Number(port) }, options),
  });
  return (client) => void proxy.server.emit("connection", client);
}
