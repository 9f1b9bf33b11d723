import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFolder } from "../../../host/files.ts";
import { commitTree } from "../../../host/git/commits.ts";
import type { Git } from "../../../host/git/git.ts";
import { readRef } from "../../../host/git/refs.ts";
import { treeOfFiles } from "../../../host/git/trees.ts";
import { isManifest } from "../../store/config/propose.ts";
import { listed } from "../prompts/send-backs.ts";
import type { Keep } from "./save.ts";

/** Files that an agent wrote and git ignores. They never merge, and would otherwise go with the worktree. */

const LARGEST_FILE = 1024 * 1024;
const MOST_FILES_IN_A_FOLDER = 500;

/** Tools make these, wherever they are. */
const TOOL_OUTPUT = new RegExp(
  [
    /^(node_modules|bower_components|__pycache__|\.?venv|\.tox|\.nox|\.gradle|\.next|\.nuxt|\.svelte-kit|\.turbo)$/,
    /^(\.yarn|\.pnpm-store|\.hypothesis|\.terraform|\.dart_tool|\.nyc_output|htmlcov|\.coverage|\.DS_Store|\.opencode)$/,
    /^\..*cache$|\.(pyc|pyo|o|a|so|dylib|class|tsbuildinfo|egg-info|dist-info)$/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
/** A build's at the top of a project. Deeper down, a folder of such a name is as likely to hold source. */
const BUILD_FOLDER = /^(dist|build|_build|out|target|obj|coverage|deps|vendor)$/;

/** No build writes only a few of these. */
const HAND_WRITTEN = /(\.(sh|bash|ps1|md|ya?ml|toml|mk|go|py|(?<!\.d\.)ts)|Dockerfile|Makefile)$/;
const FEW = 20;
/** A log is a program's, unless it is there for a test to read. */
const PROGRAMS_LOG = /^(?!.*(fixtures?|testdata)).*\.log$/;

export interface IgnoredSearch {
  git: Git;
  /** When setup ended, in epoch milliseconds. What has not changed since is setup's. */
  setUpAt: number;
  /** An earlier agent's files, which were put back before that. */
  restored: readonly string[];
  /** Files that the gate was seen to make as well. */
  built: ReadonlySet<string>;
}

export interface IgnoredWork {
  small: string[];
  /** Files and folders that are too large for git. */
  bulky: string[];
}

function isInBuildFolder(root: string, path: string): boolean {
  const folder = dirname(path);
  const isAtTop = (): boolean => folder === "." || listFolder(join(root, folder)).some(isManifest);
  return (BUILD_FOLDER.test(basename(path)) && isAtTop()) || (folder !== "." && isInBuildFolder(root, folder));
}

function* filesAt(root: string, path: string): Generator<[path: string, stats: Stats]> {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (!stats || TOOL_OUTPUT.test(basename(path)) || PROGRAMS_LOG.test(path)) return;
  if (stats.isFile() || stats.isSymbolicLink()) yield [path, stats];
  if (!stats.isDirectory() || existsSync(join(root, path, "pyvenv.cfg"))) return;
  for (const name of readdirSync(join(root, path))) yield* filesAt(root, `${path}/${name}`);
}

export async function findIgnoredWork({ git, setUpAt, restored, built }: IgnoredSearch): Promise<IgnoredWork> {
  const listing = await git.fields(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  const folders = listing.filter((entry) => entry.endsWith("/"));
  const entries = listing
    .filter((entry) => !folders.some((folder) => entry !== folder && entry.startsWith(folder)))
    .map((entry) => entry.replace(/\/$/, ""));

  const work: IgnoredWork = { small: [], bulky: [] };
  for (const entry of entries.filter((each) => !each.split("/").some((name) => TOOL_OUTPUT.test(name)))) {
    const isBuildFolder = isInBuildFolder(git.folder, entry);
    const all = [...filesAt(git.folder, entry).take(isBuildFolder ? FEW + 1 : Infinity)];
    const looksHandWritten =
      all.length <= FEW && all.every(([path]) => HAND_WRITTEN.test(path) && !path.includes("build/lib/"));
    if (isBuildFolder && !looksHandWritten) continue;
    const own = all.filter(([path, { ctimeMs }]) => (ctimeMs > setUpAt || restored.includes(path)) && !built.has(path));
    if (own.length > MOST_FILES_IN_A_FOLDER || own.some(([path]) => path.includes("/.git/"))) {
      // So much, in a folder that setup or the gate fills too, is a build's.
      if (own.length === all.length) work.bulky.push(entry);
      continue;
    }
    for (const [path, { size, mode }] of own) {
      const isCompiledProgram = size > LARGEST_FILE && (mode & 0o111) !== 0;
      if (!isCompiledProgram) (size > LARGEST_FILE ? work.bulky : work.small).push(path);
    }
  }
  return work;
}

/** Commits the small files on a ref. Returns a sentence to say so. */
export async function keepSmallFiles(
  git: Git,
  files: readonly string[],
  { repo, ref }: Keep,
): Promise<string | undefined> {
  const earlier = await readRef(repo, ref);
  if (files.length === 0 && !earlier) return undefined;
  const tree = await treeOfFiles(git, files);
  const commit = await commitTree(git, { tree, parents: earlier ? [earlier] : [], message: "Keep ignored files" });
  await repo.run(["update-ref", ref, await git.share(commit)]);
  return files.length > 0 ? `Files that it wrote and git ignores (${listed(files)}) are kept on ${ref}.` : undefined;
}

/** Moves the bulky ones to a folder beside the worktree. Returns a sentence to say so. */
export function keepBulkyFiles(worktree: string, paths: readonly string[]): string | undefined {
  const folder = `${worktree}.kept`;
  for (const path of paths) {
    // An earlier agent on the same task may have left one of that name.
    const destination = join(folder, existsSync(join(folder, path)) ? `${path}.${Date.now()}` : path);
    mkdirSync(dirname(destination), { recursive: true });
    renameSync(join(worktree, path), destination);
  }
  return existsSync(folder) ? `Large files that it wrote and git ignores are kept in ${folder}.` : undefined;
}
