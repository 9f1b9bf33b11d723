import { mkdirSync } from "node:fs";
import { isAbsolute } from "node:path";
import { cosawHome } from "../host/folders.ts";
import type { Environment } from "../host/program.ts";
import { Refusal } from "../host/refusal.ts";
import { quote } from "../operation/validate.ts";
import { storedToken } from "./token.ts";
import type { PathPair } from "./workspace/path-map.ts";

const DEFAULT_PORT = "9763";
const HIGHEST_PORT = 65_535;
const BACKENDS = ["mcp", "cli"] as const;

export interface Settings {
  /** What cosaw-mcp, and so every agent, inherits. */
  env: Environment;
  home: string;
  host: string;
  port: number;
  token: string;
  /** The token file's. The engine never sees COSAW_TOKEN, so this is always good for a report, and only for that. */
  engineToken: string;
  allowedHosts: string[];
  /** Empty when COSAW_WORKSPACES is not set. */
  workspaceRoots: string[];
  pathMap: PathPair[];
  backend: (typeof BACKENDS)[number];
}

export function refuseSetting(variable: string, value: string, expected: string): never {
  throw new Refusal("invalid", `${variable} holds ${quote(value)}, but must be ${expected}. Nothing was started.`);
}

export function listOf(text: string | undefined, separator: string): string[] {
  return (text ?? "").split(separator).flatMap((item) => item.trim() || []);
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= HIGHEST_PORT) return Number(text);
  return refuseSetting("COSAW_PORT", text, `a number from 0 (any free port) to ${HIGHEST_PORT}`);
}

function parseBackend(text: string): Settings["backend"] {
  return BACKENDS.find((name) => name === text) ?? refuseSetting("COSAW_BACKEND", text, "mcp or cli");
}

function parseHost(text: string): string {
  if (/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i.test(text)) return text.toLowerCase();
  return refuseSetting(
    "COSAW_ALLOWED_HOSTS",
    text,
    "host names, each with an optional port, such as cosaw.internal:9763",
  );
}

function parseRoot(text: string): string {
  return isAbsolute(text) ? text : refuseSetting("COSAW_WORKSPACES", text, "absolute paths, separated by colons");
}

function parsePathPair(text: string): PathPair {
  const [host = "", container = "", ...rest] = text.split("=").map((side) => side.trim());
  if (isAbsolute(host) && isAbsolute(container) && rest.length === 0) return { host, container };
  return refuseSetting("COSAW_PATH_MAP", text, "pairs of absolute paths, such as /srv/apps=/workspace");
}

function checkToken(token: string): string {
  if (/^[!-~]+$/.test(token)) return token;
  throw new Refusal("invalid", "The token must be printable ASCII without spaces, to fit in a header.");
}

/** Reads the environment. On first use it creates COSAW_HOME, for this user alone, and the token in it. */
export function readSettings(env: Environment): Settings {
  const home = cosawHome(env);
  const settings = {
    env: { ...env, COSAW_HOME: home },
    home,
    host: env.COSAW_HOST || "127.0.0.1",
    port: parsePort(env.COSAW_PORT || DEFAULT_PORT),
    allowedHosts: listOf(env.COSAW_ALLOWED_HOSTS, ",").map(parseHost),
    workspaceRoots: listOf(env.COSAW_WORKSPACES, ":").map(parseRoot),
    pathMap: listOf(env.COSAW_PATH_MAP, ",").map(parsePathPair),
    backend: parseBackend(env.COSAW_BACKEND || "mcp"),
  };
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const engineToken = storedToken(home);
  return { ...settings, engineToken, token: checkToken(env.COSAW_TOKEN?.trim() || engineToken) };
}
