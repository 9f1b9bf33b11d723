import { copyFileSync, existsSync, lstatSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../files.ts";
import type { Git, GitOptions } from "./git.ts";

async function withTemporaryIndex<T>(git: Git, use: (options: GitOptions, path: string) => Promise<T>): Promise<T> {
  const path = join(git.tempFolder, `cosaw-index-${crypto.randomUUID()}`);
  try {
    return await use({ env: { GIT_INDEX_FILE: path } }, path);
  } finally {
    rmSync(path, { force: true });
  }
}

function pathList(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

const PATHS_ON_STDIN = ["--pathspec-from-file=-", "--pathspec-file-nul"];

/** What is in a worktree but is not to be committed from it. */
export interface LeaveOut {
  /** Files that stay out of the tree. */
  added: readonly string[];
  /** Tracked files that stay as HEAD has them. */
  changed: readonly string[];
}

export const LEAVE_NOTHING_OUT: LeaveOut = { added: [], changed: [] };

/** `assume-unchanged` and `skip-worktree` make `git add` pass over an edit without a word. */
async function revealEdits(git: Git, options?: GitOptions): Promise<void> {
  const entries = await git.fields(["ls-files", "-v", "-z"], options);
  const hidden = entries
    .filter((entry) => /^[a-zS] /.test(entry))
    .map((entry) => entry.slice(2))
    .filter((path) => existsSync(join(git.folder, path)));
  if (hidden.length === 0) return;
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"]) {
    await git.run(["update-index", flag, "-z", "--stdin"], { ...options, input: pathList(hidden) });
  }
}

/** Sets the index's entries for these paths to a commit's. One that the commit lacks is removed. */
export async function stageFrom(
  git: Git,
  commit: string,
  paths: readonly string[],
  options?: GitOptions,
): Promise<void> {
  if (paths.length === 0) return;
  const reset = ["--literal-pathspecs", "reset", "--quiet", "--no-refresh", ...PATHS_ON_STDIN, commit];
  await git.run(reset, { ...options, input: pathList(paths) });
}

/** Writes these files as the index has them. */
export async function restoreFiles(git: Git, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  await git.run(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: pathList(paths) });
}

export async function stageEverything(git: Git, { added, changed }: LeaveOut, options?: GitOptions): Promise<void> {
  await revealEdits(git, options);
  await git.run(["add", "--all", "--sparse"], options);
  if (added.length > 0) {
    await git.run(["update-index", "--force-remove", "-z", "--stdin"], { ...options, input: pathList(added) });
  }
  await stageFrom(git, "HEAD", changed, options);
}

/** The tree that `git add -A` would stage, found without touching the real index or needing its lock. */
export function treeOfWorktree(git: Git, leaveOut = LEAVE_NOTHING_OUT): Promise<string> {
  return withTemporaryIndex(git, async (options, path) => {
    const index = await git.pathOf("index");
    // A copy knows which files are unchanged. It keeps its age, by which git spots edits made in the same instant.
    unlessMissing(() => {
      const { atime, mtime } = statSync(index);
      copyFileSync(index, path);
      utimesSync(path, atime, mtime);
    });
    await stageEverything(git, leaveOut, options);
    return git.run(["write-tree"], options);
  });
}

/** A tree of only these files of a worktree, ignored or not. */
export function treeOfFiles(git: Git, files: readonly string[]): Promise<string> {
  return withTemporaryIndex(git, async (options) => {
    await git.run(["update-index", "--add", "-z", "--stdin"], { ...options, input: pathList(files) });
    return git.run(["write-tree"], options);
  });
}

/** Writes a commit's files into a worktree without staging them, and returns their paths. */
export function unpackTree(git: Git, commit: string): Promise<string[]> {
  return withTemporaryIndex(git, async (options) => {
    await git.run(["read-tree", commit], options);
    await git.run(["checkout-index", "--all", "--force"], options);
    return git.fields(["ls-files", "-z"], options);
  });
}

/** A commit's tree, with some files as another commit or tree has them. */
export function treeWithFilesOf(git: Git, commit: string, source: string, files: readonly string[]): Promise<string> {
  return withTemporaryIndex(git, async (options) => {
    await git.run(["-c", "core.sparseCheckout=false", "read-tree", commit], options);
    await stageFrom(git, source, files, options);
    return git.run(["write-tree"], options);
  });
}

/** A tree with some of its files given new contents. */
export async function treeWithContents(
  git: Git,
  tree: string,
  files: readonly (readonly [path: string, text: string])[],
): Promise<string> {
  if (files.length === 0) return tree;
  return withTemporaryIndex(git, async (options) => {
    await git.run(["-c", "core.sparseCheckout=false", "read-tree", tree], options);
    for (const [path, input] of files) {
      const blob = await git.run(["hash-object", "-w", "--stdin"], { input });
      await git.run(["update-index", "--add", "--cacheinfo", `100644,${blob},${path}`], options);
    }
    return git.run(["write-tree"], options);
  });
}

/**
 * Those of the files whose bytes are exactly a commit's. Git calls such a file modified if it was committed without a
 * filter or line-ending rule that applies to it now.
 */
export async function identicalFiles(git: Git, commit: string, files: readonly string[]): Promise<string[]> {
  const isFile = (file: string): boolean =>
    lstatSync(join(git.folder, file), { throwIfNoEntry: false })?.isFile() ?? false;
  const present = files.filter((file) => isFile(file) && !/^"|\n/.test(file));
  if (present.length === 0) return [];
  const [onDisk, committed] = await Promise.all([
    git.run(["hash-object", "--no-filters", "--stdin-paths"], { input: present.join("\n") }),
    git.run(["cat-file", "--batch-check=%(objectname)"], {
      input: present.map((file) => `${commit}:${file}`).join("\n"),
    }),
  ]);
  const [actual, wanted] = [onDisk.split("\n"), committed.split("\n")];
  return present.filter((_, index) => actual[index] === wanted[index]);
}

/** A commit's tree with files from `source` laid over one folder, byte for byte and whatever is ignored. */
export function treeWithFolder(git: Git, commit: string, at: string, source: string, files: string[]): Promise<string> {
  return withTemporaryIndex(git, async (options) => {
    const blobs = await git.run([
      "hash-object",
      "-w",
      "--no-filters",
      "--",
      ...files.map((file) => join(source, file)),
    ]);
    const entries = blobs.split("\n").map((blob, index) => `100644 ${blob}\t${at}/${files[index]}\0`);
    await git.run(["read-tree", commit], options);
    await git.run(["update-index", "-z", "--index-info"], { ...options, input: entries.join("") });
    return git.run(["write-tree"], options);
  });
}

/** Every file under a folder of a commit, by its path within that folder. */
export async function readFolder(git: Git, commit: string, folder: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const path of await git.fields(["ls-tree", "-r", "-z", "--name-only", `${commit}:${folder}`])) {
    files.set(path, (await git.attempt(["cat-file", "blob", `${commit}:${folder}/${path}`])).stdout);
  }
  return files;
}

/** Those of the paths for which a commit's .gitattributes files set this attribute. */
export function attributeIn(git: Git, commit: string, name: string, paths: readonly string[]): Promise<Set<string>> {
  return withTemporaryIndex(git, async (options) => {
    await git.run(["read-tree", commit], options);
    const query = ["check-attr", "--cached", "-z", "--stdin", name];
    const fields = (await git.run(query, { ...options, input: pathList(paths) })).split("\0");
    return new Set(paths.filter((_, index) => ["set", "true"].includes(fields[3 * index + 2] ?? "")));
  });
}
