import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Environment } from "../../../host/program.ts";
import type { Config } from "../../model/config.ts";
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

const SHORTEST_VALUE = 8;
const LARGEST_FILE = 256 * 1024;
const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASS(?!ED|ING|THROUGH)|PWD.|.PWD|CREDENTIAL|AUTH(?!OR\b|OR_|ORS)|BEARER|DSN|WEBHOOK/i;
const URL_PASSWORD = /:\/\/[^/\s:]*:([^/\s]+)@/;
/** A local database's password is often "postgres" or "password", and briefs need those words. */
const PLAIN_WORD = /^[a-z]{1,15}$/;
const STOCK_PASSWORD =
  /^(postgres|password|changeme|rabbitmq|minioadmin|development|production|localhost|required|disabled)$/;
const SAYS_NOTHING = /^(\d+|\$\{?\w+\}?|([a-z]+:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?\/?)$/;
/** `NAME=value`, `"name": "value"` and `--name=value`, in a file or a command. */
const ASSIGNMENT = /([\w.-]+)["']?\s*[=:]\s*(?:"([^"\n]*)"|'([^'\n]*)'|(?:Bearer\s+|Basic\s+)?([^\s"',;&]+))/g;
const FLAG_WITH_VALUE = /(?:^|\s)--?([\w-]+)\s+["']?([^\s"'-][^\s"']*)/g;
const LONG_WORD = /[\w+/-]{20,}/g;

/** Generated, and not written by a person: it changes between letters and digits too often for a name or a path. */
function looksRandom(word: string): boolean {
  return (word.match(/[A-Za-z]\d|\d[A-Za-z]/g) ?? []).length >= 4;
}

function fromEnvironment(env: Environment): PrivateValue[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    const isSecret = (SECRET_NAME.test(name) && name !== "OLDPWD") || URL_PASSWORD.test(value);
    return isSecret && !PLAIN_WORD.test(value) ? [{ value, name, source: `the variable ${name}`, isSecret }] : [];
  });
}

/** The credentials in any text: values with a telling name, passwords in URLs, and random words. */
export function secretsIn(text: string, source: string): PrivateValue[] {
  const named = [...text.matchAll(ASSIGNMENT), ...text.matchAll(FLAG_WITH_VALUE)]
    .map(([, name = "", ...forms]) => ({ name: name.replace(/^-+/, ""), value: forms.find(Boolean) ?? "" }))
    .filter(({ name }) => SECRET_NAME.test(name));
  const passwords = text.split(/\s/).flatMap((word) => word.match(URL_PASSWORD)?.[1] ?? []);
  const unnamed = [...passwords, ...(text.match(LONG_WORD) ?? []).filter(looksRandom)];
  return [...named, ...unnamed.map((value) => ({ name: "private", value }))]
    .filter(({ value }) => !STOCK_PASSWORD.test(value))
    .map((found) => ({ ...found, source, isSecret: true }));
}

/** Every line of a dotenv file is a value, whatever it is called. */
function settingsIn(text: string, source: string): PrivateValue[] {
  return [...text.matchAll(/^\s*(?:export\s+)?([\w.-]+)\s*=\s*(.*?)\s*(?:\s#.*)?$/gm)].flatMap(
    ([, name = "", given = ""]) => {
      const value = given.replace(/^(["'])(.*)\1$/, "$2");
      const isSecret = SECRET_NAME.test(name) || URL_PASSWORD.test(value);
      const isCommon = isSecret ? STOCK_PASSWORD.test(value) : PLAIN_WORD.test(value);
      return isCommon ? [] : [{ value, name, source: `${name} in ${source}`, isSecret }];
    },
  );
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
  const fromFiles = (await personalFiles(git)).flatMap((file) => fromFile(git.folder, file));
  const all = [...fromEnvironment(env), ...fromFiles, ...fromConfig(store.read().config)];
  const telling = all.filter(({ value }) => value.length >= SHORTEST_VALUE && !SAYS_NOTHING.test(value));
  return [...Map.groupBy(telling, ({ value }) => value).values()].flatMap((same) => same.slice(0, 1));
}
