import { homeFolder } from "../../host/folders.ts";
import type { Runtime } from "../runtime.ts";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH(?!OR)|DSN|WEBHOOK/i;
const URL_WITH_PASSWORD = /:\/\/[^/\s:]*:[^/\s]+@/;
const SHORTEST_SECRET = 8;
/** A local database's password is often "postgres" or "password", and briefs need those words. */
const PLAIN_WORD = /^[a-z]{1,15}$/;
/** What these hold is structure, and must read back as it was. */
const NAMING_KEYS =
  /^(id|target|phase|slug|session|from|to|work|base|saved|commit|onto|repairs|status|stage|type|kind|role|at|.*_at)$/;

type Replacements = [from: string, to: string][];

function replacer(
  replacements: Replacements,
  pattern = (from: string): string | RegExp => from,
): (text: string) => string {
  const longestFirst = replacements.toSorted(([a], [b]) => b.length - a.length);
  return (text) => longestFirst.reduce((result, [from, to]) => result.replaceAll(pattern(from), () => to), text);
}

/** Placeholders, which a host that resumes the workflow turns into its own paths. */
function places({ store, owner, env }: Pick<Runtime, "store" | "owner" | "env">): Replacements {
  const known: Replacements = [
    [owner.worktrees, "<worktrees>"],
    [store.repo.root, "<repo>"],
    [store.repo.home, "<cosaw-home>"],
    [homeFolder(env), "<home>"],
  ];
  return known.filter(([path]) => path.length > 1);
}

export function withoutPaths(runtime: Runtime): (text: string) => string {
  // Whole paths only: a repo at /app is not what test/app.ts refers to.
  return replacer(places(runtime), (path) => new RegExp(`(?<![\\w.-])${RegExp.escape(path)}(?![\\w-]|\\.\\w)`, "g"));
}

export function withLocalPaths(runtime: Pick<Runtime, "store" | "owner" | "env">): (text: string) => string {
  return replacer(places(runtime).map(([path, placeholder]) => [placeholder, path]));
}

/** Removes the values of the workflow's environment that look like secrets, wherever somebody has quoted them. */
export function withoutSecrets({ env }: Runtime): (text: string) => string {
  const secrets = Object.entries(env).flatMap(([name, value = ""]): Replacements => {
    const isSecret = value.length >= SHORTEST_SECRET && (SECRET_NAME.test(name) || URL_WITH_PASSWORD.test(value));
    return isSecret && !PLAIN_WORD.test(value) ? [[value, `<${name}>`]] : [];
  });
  return replacer(secrets);
}

export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(
    JSON.stringify(value, (key, each) => (typeof each === "string" && !NAMING_KEYS.test(key) ? change(each) : each)),
  );
}
