import { homeFolder } from "../../../host/folders.ts";
import { describeCommands } from "../../model/config.ts";
import { quotedLastWords } from "../../session/last-words.ts";
import type { Runtime } from "../../session/runtime.ts";
import { privateCommands } from "./private-config.ts";
import { findPrivateValues } from "./private-values.ts";

/** What these hold is structure, and must read back as it was. */
const NAMING_KEYS =
  /^(id|target|phase|slug|session|from|to|work|base|saved|commit|onto|way|repairs|status|stage|type|kind|role|tree|what|verdict|fix|objection|is|need|since|at|.*_at)$/;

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

/** Removes the values that are private to this machine, wherever somebody has quoted them. */
export async function withoutSecrets(runtime: Runtime): Promise<(text: string) => string> {
  return replacer((await findPrivateValues(runtime)).map(({ value, name }) => [value, `<${name}>`]));
}

/** For the engine's own sentences, which name the commands that it ran, and quote an agent that would not start. */
export function withoutPrivateCommands({ store }: Runtime): (text: string) => string {
  const commands = privateCommands(store.read().config).filter((command) => command.length > 1);
  const forms = commands.flatMap((command) => [describeCommands([command]), command.join(" ")]);
  const hideCommands = replacer(forms.map((form) => [form, "<private>"]));
  const hideQuotes = replacer(
    quotedLastWords(store).map((quote) => [quote, "What it said is left out of the record."]),
  );
  return (text) => hideCommands(hideQuotes(text));
}

export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(
    JSON.stringify(value, (key, each) => (typeof each === "string" && !NAMING_KEYS.test(key) ? change(each) : each)),
  );
}
