import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parseEnv } from "node:util";
import { listFolder } from "../../../host/files.ts";
import type { Git } from "../../../host/git/git.ts";
import type { Environment } from "../../../host/program.ts";
import type { Config } from "../../model/config.ts";
import {
  credentialsIn,
  holdsSecret,
  SECRET_NAME,
  SHORTEST_VALUE,
  STOCK_PASSWORD,
  URL_PASSWORD,
} from "../../session/environment/secrets.ts";
import type { Runtime } from "../../session/runtime.ts";
import { personalFiles } from "../../session/worktree/set-up.ts";
import { privateWords } from "./private-config.ts";

/** A value that belongs to this machine and must not be committed. */
export interface PrivateValue {
  value: string;
  /** What stands for it in the record. */
  name: string;
  /** Where it is from, for a person or an agent to read. */
  source: string;
  /** It looks like a credential, as opposed to a setting such as a host name. */
  isSecret: boolean;
}

const LARGEST_FILE = 256 * 1024;
/** A local database's password is often "postgres" or "password", and briefs need those words. */
const PLAIN_WORD = /^[a-z]{1,15}$/;
/** These choose among well-known values, which any document or test may name. */
const PUBLIC_SETTING =
  /(^|_)(REGION|TZ|(TIME)?ZONE|LANG(UAGE)?|LOCALE|LEVEL|ENV(IRONMENT)?|MODE|MODEL|VERSION|DRIVER|ENCODING)$/i;
const OWN_DOTENV = /^\.env(\.(.*\.)?local|\.production|\.staging)?$/;
const SAYS_NOTHING = /^(\d+|\$\{?\w+\}?|([a-z]+:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?\/?)$/;

function fromEnvironment(env: Environment): PrivateValue[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    const isSecret = holdsSecret(name, value);
    return isSecret && !PLAIN_WORD.test(value) ? [{ value, name, source: `the variable ${name}`, isSecret }] : [];
  });
}

export function secretsIn(text: string, source: string): PrivateValue[] {
  return credentialsIn(text).map((found) => ({ ...found, source, isSecret: true }));
}

/** Every entry of a dotenv file is a value, whatever it is called. Each line of a long one, such as a key, counts alone. */
function settingsIn(text: string, source: string): PrivateValue[] {
  return Object.entries(parseEnv(text)).flatMap(([name, whole = ""]) => {
    const isSecret = SECRET_NAME.test(name) || URL_PASSWORD.test(whole);
    const isCommon = isSecret ? STOCK_PASSWORD.test(whole) : PLAIN_WORD.test(whole) || PUBLIC_SETTING.test(name);
    const lines = isCommon ? [] : whole.split("\n").filter((line) => !line.startsWith("-----"));
    return lines.map((value) => ({ value: value.trim(), name, source: `${name} in ${source}`, isSecret }));
  });
}

/** Those that are copied into worktrees, and the dotenv files that an agent could go and fetch. */
export async function privateFiles(git: Git): Promise<string[]> {
  return [
    ...new Set([...(await personalFiles(git)), ...listFolder(git.folder).filter((name) => OWN_DOTENV.test(name))]),
  ];
}

function fromFile(root: string, file: string): PrivateValue[] {
  const stats = statSync(join(root, file), { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > LARGEST_FILE) return [];
  const text = new TextDecoder().decode(readFileSync(join(root, file)));
  if (text.includes("\0")) return [];
  const isDotenv = /^\.env|\.env$|^\.dev\.vars/.test(basename(file));
  return [...(isDotenv ? settingsIn(text, file) : []), ...secretsIn(text, file)];
}

function fromConfig(config: Config): PrivateValue[] {
  return secretsIn(privateWords(config).join(" "), "your own COSAW config");
}

/** From the workflow's environment, the personal files that are copied into worktrees, and the person's own config. */
export async function findPrivateValues({ env, git, store }: Runtime): Promise<PrivateValue[]> {
  const fromFiles = (await privateFiles(git)).flatMap((file) => fromFile(git.folder, file));
  const all = [...fromEnvironment(env), ...fromFiles, ...fromConfig(store.read().config)];
  const telling = all.filter(({ value }) => value.length >= SHORTEST_VALUE && !SAYS_NOTHING.test(value));
  return [...Map.groupBy(telling, ({ value }) => value).values()].flatMap((same) => same.slice(0, 1));
}
