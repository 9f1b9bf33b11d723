import { hostname } from "node:os";
import { unescape as percentDecoded } from "node:querystring";
import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { listOf, refuseSetting } from "../settings.ts";

const SCHEMES = ["nats:", "tls:"];
const DAY_SECONDS = 86_400;

export interface FleetSettings {
  /** Each as host:port, without the credentials that its URL may have held. */
  servers: string[];
  user?: string;
  password?: string;
  token?: string;
  credentialsFile?: string;
  /** Present when the connection must be encrypted. */
  tls?: { caFile?: string; certFile?: string; keyFile?: string };
  /** Absent leaves the fleet's lease as it is. */
  leaseSeconds?: number;
  replicas: number;
  repoAllow: string[];
}

export interface WorkerSettings extends FleetSettings {
  name: string;
  slots: number;
  drainSeconds: number;
}

function wholeNumber(env: Environment, variable: string, least: number, most: number): number | undefined {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  return refuseSetting(variable, text, `a whole number from ${least} to ${most}`);
}

function parseServer(text: string): URL {
  const url = URL.parse(text.includes("://") ? text : `nats://${text}`);
  if (url?.hostname && SCHEMES.includes(url.protocol)) return url;
  // The value is not repeated, since it may hold a password.
  throw new Refusal(
    "invalid",
    "COSAW_NATS_URL must be nats://host:port or tls://host:port, or several with commas. Nothing was started.",
  );
}

/** NATS reads `name:secret@` as a user, and `secret@` alone as a token. */
function credentialsIn({ username, password }: URL): Pick<FleetSettings, "user" | "password" | "token"> {
  const name = percentDecoded(username) || undefined;
  return password ? { user: name, password: percentDecoded(password) } : { token: name };
}

export function readFleetSettings(env: Environment): FleetSettings {
  const urls = listOf(env.COSAW_NATS_URL, ",").map(parseServer);
  const [first] = urls;
  if (!first) {
    throw new Refusal("invalid", "Set COSAW_NATS_URL to the fleet's NATS server. Nothing was started.");
  }
  const inUrl = credentialsIn(first);
  const files = {
    caFile: env.COSAW_NATS_CA || undefined,
    certFile: env.COSAW_NATS_CERT || undefined,
    keyFile: env.COSAW_NATS_KEY || undefined,
  };
  const isEncrypted = urls.some(({ protocol }) => protocol === "tls:") || Object.values(files).some(Boolean);
  return {
    servers: urls.map(({ host }) => host),
    user: env.COSAW_NATS_USER || inUrl.user,
    password: env.COSAW_NATS_PASSWORD || inUrl.password,
    token: env.COSAW_NATS_TOKEN || inUrl.token,
    credentialsFile: env.COSAW_NATS_CREDS || undefined,
    tls: isEncrypted ? files : undefined,
    leaseSeconds: wholeNumber(env, "COSAW_LEASE_SECONDS", 1, DAY_SECONDS),
    replicas: wholeNumber(env, "COSAW_NATS_REPLICAS", 1, 5) ?? 1,
    repoAllow: listOf(env.COSAW_REPO_ALLOW, ","),
  };
}

export function readWorkerSettings(env: Environment): WorkerSettings {
  const fleet = readFleetSettings(env);
  if (fleet.repoAllow.length === 0) {
    throw new Refusal(
      "invalid",
      "A worker runs the code that it clones, so it needs COSAW_REPO_ALLOW: the prefixes of the repos that you " +
        "trust, such as git@github.com:acme/. Nothing was started.",
    );
  }
  return {
    ...fleet,
    name: env.COSAW_WORKER_NAME?.trim() || hostname(),
    slots: wholeNumber(env, "COSAW_WORKER_SLOTS", 1, 1000) ?? 2,
    drainSeconds: wholeNumber(env, "COSAW_DRAIN_SECONDS", 0, DAY_SECONDS) ?? 20,
  };
}
