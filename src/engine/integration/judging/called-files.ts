import { basename } from "node:path";
import type { Git } from "../../../host/git/git.ts";
import type { Commands } from "../../model/config.ts";
import { type Entry, entriesOf, MAKEFILE, Mentions } from "./entries.ts";
import { isRunnerScript, isScript, isTest, looksLikeHarness } from "./file-kinds.ts";

/** Follows a gate into the scripts that it calls, however indirectly, by reading them. Nothing is run. */

const MOST_FILES_READ = 500;
const WORD = /[\w@+./*-]+/g;
const NODE_CLIENT = /^(npm|npx|pnpm|yarn|bun|turbo|lerna|nx)$/;
/** These read the files that they are given, and do not run them. */
const READER =
  /\b(eslint|prettier|biome|standard|xo|tsc|esbuild|rollup|shellcheck|shfmt|ruff|flake8|black|isort|mypy|pylint|py_compile|(ba)?sh -n|node (-c|--check))\b[^;&|\n]*/g;
const CONFIG_FLAG = /(-c|--config)[ =]\S+/g;
/** A program in these languages names its own modules too, and those are the code under test. */
const PROGRAM = /\.([cm]?[jt]s|py|rb|pl)$/;

export interface RepoFile {
  path: string;
  isExecutable: boolean;
  /** The base does not have it. */
  isNew: boolean;
}

function spellings(word: string): string[] {
  const path = word.replace(/^(\.{0,2}\/)+|\.$/g, "");
  // `python -m tools.check`, and `require("./runner")`.
  const module = path.replaceAll(".", "/");
  return [path, `${module}.py`, `${module}/__main__.py`, `${path}.js`];
}

class Repo {
  private readonly byName: Map<string, RepoFile[]>;

  constructor(private readonly files: readonly RepoFile[]) {
    this.byName = Map.groupBy(files, ({ path }) => basename(path));
  }

  /** The files that a word may mean. A script often names one from its own folder, or after a variable. */
  named(word: string): RepoFile[] {
    if (word.includes("*") && /\w/.test(word)) {
      const glob = new Bun.Glob(word.replace(/^\.\//, ""));
      return this.files.filter(({ path }) => glob.match(path));
    }
    const implied = NODE_CLIENT.test(word) ? /^package\.json$/ : /^(g?make|MAKE|just)$/.test(word) && MAKEFILE;
    if (implied) return this.files.filter(({ path }) => implied.test(basename(path)));
    return spellings(word).flatMap((path) => {
      const candidates = this.byName.get(basename(path)) ?? [];
      const exact = candidates.filter((file) => file.path === path);
      return exact.length > 0 ? exact : candidates.filter((file) => isScript(file.path));
    });
  }
}

function wordsIn(text: string): string[] {
  const run = text.replace(READER, (call) => call.match(CONFIG_FLAG)?.join(" ") ?? "");
  return [...new Set(run.match(WORD))];
}

/** What a test calls is the code under test, unless it is the script that runs the others. */
function isWorthReading({ path, isNew }: RepoFile): boolean {
  return !isNew && (!isTest(path) || isRunnerScript(path));
}

interface Caller extends Entry {
  path: string;
  depth: number;
}

function isFollowed({ path, isExecutable }: RepoFile, caller: string): boolean {
  if (PROGRAM.test(caller) && PROGRAM.test(path)) return looksLikeHarness(path);
  const name = basename(path);
  return isExecutable || isScript(path) || looksLikeHarness(path) || MAKEFILE.test(name) || name === "package.json";
}

/** Each file that the commands lead to, as the base has them, with the number of calls between the commands and it. */
export async function calledFiles(
  git: Git,
  base: string,
  files: readonly RepoFile[],
  commands: Commands,
): Promise<Map<string, number>> {
  const repo = new Repo(files);
  const depths = new Map<string, number>();
  const callers: Caller[] = [{ path: "", depth: 0, names: [], text: commands.flat().join(" ") }];
  const dormant = new Set<Caller>();
  const mentions = new Mentions();
  for (const { path: caller, depth, text } of callers) {
    mentions.add(text);
    const named = wordsIn(text).flatMap((word) => repo.named(word));
    for (const file of named.filter((each) => isFollowed(each, caller))) {
      // A script that the gate names and the base lacks is one that the work was meant to bring.
      if (depths.has(file.path) || (file.isNew && depth === 0)) continue;
      depths.set(file.path, depth);
      if (!isWorthReading(file) || depths.size > MOST_FILES_READ) continue;
      const content = await git.run(["cat-file", "blob", `${base}:${file.path}`]);
      for (const entry of entriesOf(file.path, content)) dormant.add({ ...entry, path: file.path, depth: depth + 1 });
    }
    for (const entry of dormant) {
      if (!mentions.include(entry)) continue;
      dormant.delete(entry);
      callers.push(entry);
    }
  }
  return depths;
}
