import { join, resolve } from "node:path";
import { readText } from "../host/files.ts";
import { homeFolder, xdgFolder } from "../host/folders.ts";
import { configFolder } from "../host/mesh-config.ts";
import type { Environment } from "../host/program.ts";
import { messageOf, Refusal } from "../host/refusal.ts";
import { parseMixData } from "../mix/data.ts";
import { expandHome, realPath } from "./paths.ts";
import { ALL_SOURCES, SOURCES, type Source } from "./sources.ts";

/** Where things are, and the values that a mesh node's own `*.conf.mix` files may change. */
export interface Settings {
  env: Environment;
  home: string;
  dataFolder: string;
  indexdSocket: string;
  domains: { name: string; folder: string }[];
  trust: Record<Source | "graduated", number>;
  decayPerMonth: number;
  /** Zero keeps journals for ever. */
  maxAgeDays: number;
  minConfidence: number;
  graduation: { confidence: number; uses: number; successes: number };
}

const DEFAULT_SOCKET = "/run/cosmix/indexd/embed.sock";
const GRADUATED_TRUST = 0.06;

/** Reads one setting of a file, which must be of its default's type. */
type Config = <Value>(key: string, fallback: Value) => Value;

function readConfig(env: Environment, name: string): Config {
  const path = join(configFolder(env), `${name}.conf.mix`);
  const refuse = (problem: string): never => {
    throw new Refusal(
      "invalid",
      `Cannot use ${path}: ${problem}. Nothing was changed. Correct the file and try again.`,
    );
  };
  let document: unknown;
  try {
    document = parseMixData(readText(path) ?? "");
  } catch (error) {
    refuse(messageOf(error));
  }
  return <Value>(key: string, fallback: Value): Value => {
    const value = key.split(".").reduce((parent, step) => Object(parent)[step], document) ?? fallback;
    return typeof value === typeof fallback ? (value as Value) : refuse(`${key} must be a ${typeof fallback}`);
  };
}

export function readSettings(env: Environment): Settings {
  const home = realPath(homeFolder(env));
  const ranking = readConfig(env, "knowledge");
  const skills = readConfig(env, "skills");
  const domains = Object.entries(readConfig(env, "domains")("map", {}));
  const trust = ALL_SOURCES.map((source) => [source, ranking(`trust_weight_${source}`, SOURCES[source].trust)]);
  return {
    env,
    home,
    dataFolder: resolve(env.COSMIX_DATA_DIR || join(xdgFolder("data", env), "cosmix")),
    indexdSocket: env.COSMIX_INDEXD_SOCKET || readConfig(env, "indexd")("service.socket_path", DEFAULT_SOCKET),
    domains: domains.map(([folder, name]) => ({
      name: String(name),
      folder: realPath(expandHome(folder, home)),
    })),
    trust: { ...Object.fromEntries(trust), graduated: ranking("trust_weight_graduated", GRADUATED_TRUST) },
    decayPerMonth: ranking("journal_decay_per_month", 0.02),
    maxAgeDays: ranking("journal_max_age_days", 180),
    minConfidence: skills("min_confidence", 0.3),
    graduation: {
      confidence: skills("graduation_confidence", 0.9),
      uses: skills("graduation_min_uses", 5),
      successes: skills("graduation_min_successes", 4),
    },
  };
}
