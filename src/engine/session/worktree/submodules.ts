import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { commitTree } from "../../../host/git/commits.ts";
import type { Git } from "../../../host/git/git.ts";
import { treeOfWorktree } from "../../../host/git/trees.ts";

/** Submodules and nested repos with work that exists nowhere else: the outer repo's commits cannot hold it. */
export async function unsavedSubmodules(worktree: Git, saved: string, base: string): Promise<string[]> {
  const entries = await worktree.fields(["ls-tree", "-r", "-d", "-z", saved]);
  const paths = entries
    .filter((entry) => entry.startsWith("160000"))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const unsaved: string[] = [];
  for (const path of paths.filter((each) => existsSync(join(worktree.folder, each, ".git")))) {
    const inner = worktree.in(join(worktree.folder, path));
    const pinned = await worktree.ask(["rev-parse", "--verify", "--quiet", `${base}:${path}`]);
    const elsewhere = ["--not", "--remotes", "--tags", ...(pinned ? [pinned] : [])];
    const [changes, commits] = await Promise.all([
      inner.run(["status", "--porcelain"]),
      inner.run(["rev-list", "-1", "--ignore-missing", "--all", ...elsewhere]),
    ]);
    if (changes || commits) unsaved.push(path);
  }
  return unsaved;
}

async function bundle(inner: Git, destination: string): Promise<string[]> {
  const tree = await treeOfWorktree(inner);
  const stashes = (await inner.run(["stash", "list", "--format=%H"])).split("\n").filter(Boolean);
  const head = await inner.run(["rev-parse", "HEAD"]);
  const saved = await commitTree(inner, { tree, parents: [head, ...stashes], message: "Save unfinished work" });
  await inner.run(["update-ref", "refs/heads/cosaw-saved", saved]);
  const draft = join(inner.tempFolder, `${crypto.randomUUID()}.bundle`);
  await inner.run(["bundle", "create", "--quiet", draft, "--branches"]);
  const file = `${destination}.${saved.slice(0, 7)}.bundle`;
  mkdirSync(dirname(file), { recursive: true });
  copyFileSync(draft, file);
  rmSync(draft);
  return [file, ...(await bundleSubmodules(inner, await unsavedSubmodules(inner, saved, head), destination))];
}

/** For a checkout that a person's git cannot enter. Each bundle has its submodule's work on the branch `cosaw-saved`. */
export async function bundleSubmodules(worktree: Git, paths: readonly string[], folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const path of paths) files.push(...(await bundle(worktree.in(join(worktree.folder, path)), join(folder, path))));
  return files;
}
