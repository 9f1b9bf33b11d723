import { existsSync } from "node:fs";
import { join } from "node:path";
import Type from "typebox";
import { readText } from "../../host/files.ts";
import { configFolder, SYSTEM_CONFIG_FOLDER } from "../../host/mesh-config.ts";
import type { Environment } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import { parseMixData } from "../../mix/data.ts";
import { quote, validate } from "../../operation/validate.ts";
import { BusFailure } from "./bus.ts";

const CONFIG_NAME = "node.conf.mix";
const DEFAULT_HOST = "127.0.0.1";
const DEFAULT_PORT = 4200;

const Port = Type.Integer({
  minimum: 1,
  maximum: 65535,
  expected: "a number from 1 to 65535, without quotes",
});
const Host = Type.String({ pattern: "^[\\w.:-]*$", expected: "an IP address, with no port or mask" });
const NodeConfig = Type.Object({
  wg_ip: Type.Optional(Host),
  noded: Type.Optional(Type.Object({ port: Type.Optional(Port) })),
});

export interface BrokerAddress {
  url: string;
  /** Why this address, for a person who finds that nothing answers there. */
  origin: string;
}

function urlOf(host = DEFAULT_HOST, port = DEFAULT_PORT): string {
  return `ws://${host.includes(":") ? `[${host}]` : host}:${port}/ws`;
}

/** The first of these that exists describes the node. */
export function nodeConfigPaths(env: Environment, uid?: number): string[] {
  const folders = [configFolder(env, uid), ...(env.COSMIX_ETC ? [] : [SYSTEM_CONFIG_FOLDER])];
  const paths = folders.map((folder) => join(folder, CONFIG_NAME));
  return [...new Set(env.COSMIX_NODE_CONFIG ? [env.COSMIX_NODE_CONFIG, ...paths] : paths)];
}

function configuredUrl(path: string): string {
  const { wg_ip, noded } = validate(NodeConfig, parseMixData(readText(path) ?? ""), CONFIG_NAME);
  const url = urlOf(wg_ip || undefined, noded?.port);
  if (!URL.canParse(url)) throw new Error(`${CONFIG_NAME}: wg_ip ${quote(wg_ip)} is not an IP address.`);
  return url;
}

function overridden(url: string): BrokerAddress {
  if (/^wss?:\/\//.test(url) && URL.canParse(url)) return { url, origin: "from COSMIX_BUS_URL" };
  throw new BusFailure(
    "no_broker",
    `COSMIX_BUS_URL is ${quote(url)}, which is not a WebSocket address. Nothing was sent. Set it to one such as ${urlOf()}.`,
  );
}

/** A configured broker listens on its WireGuard address alone, so loopback is only the last resort. */
export function findBroker(env: Environment): BrokerAddress {
  if (env.COSMIX_BUS_URL) return overridden(env.COSMIX_BUS_URL.trim());
  const paths = nodeConfigPaths(env);
  const path = paths.find((candidate) => existsSync(candidate));
  if (!path) return { url: urlOf(), origin: `the default, as there is no ${paths.join(" or ")}` };
  try {
    return { url: configuredUrl(path), origin: `from ${path}` };
  } catch (error) {
    // The node's own programs fall back in the same way, so this is where they would meet.
    return { url: urlOf(), origin: `the default, as ${path} is unusable: ${messageOf(error)}` };
  }
}
