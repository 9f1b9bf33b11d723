import { copyFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { unlessMissing } from "../files.ts";
import type { Git, GitOptions } from "./git.ts";

async function withTemporaryIndex<T>(use: (options: GitOptions, path: string) => Promise<T>): Promise<T> {
  const path = join(tmpdir(), `cosaw-index-${crypto.randomUUID()}`);
  try {
    return await use({ env: { GIT_INDEX_FILE: path } }, path);
  } finally {
    rmSync(path, { force: true });
  }
}

/** The tree that `git add -A` would stage, found without touching the real index or needing its lock. */
export function treeOfWorktree(git: Git, leaveOut: readonly string[] = []): Promise<string> {
  return withTemporaryIndex(async (options, path) => {
    const index = resolve(git.folder, await git.run(["rev-parse", "--git-path", "index"]));
    // A copy knows which files are unchanged. It keeps its age, by which git spots edits made in the same instant.
    unlessMissing(() => {
      const { atime, mtime } = statSync(index);
      copyFileSync(index, path);
      utimesSync(path, atime, mtime);
    });
    await git.run(["add", "--all"], options);
    await unstage(git, leaveOut, options);
    return git.run(["write-tree"], options);
  });
}

export async function unstage(git: Git, paths: readonly string[], options?: GitOptions): Promise<void> {
  if (paths.length === 0) return;
  await git.run(["update-index", "--force-remove", "-z", "--stdin"], {
    ...options,
    input: `${paths.join("\0")}\0`,
  });
}

/** A commit's tree with files from `source` laid over one folder, byte for byte and whatever is ignored. */
export function treeWithFolder(git: Git, commit: string, at: string, source: string, files: string[]): Promise<string> {
  return withTemporaryIndex(async (options) => {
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
