import type { Environment } from "../program.ts";
import type { Git, GitOptions } from "./git.ts";

const FALLBACK_IDENTITY = { name: "COSAW", email: "cosaw@localhost" };

/** The variables that let git commit on a host where nobody has told it who they are. */
export async function identityFallback(git: Git): Promise<Environment> {
  if (await git.ask(["var", "GIT_COMMITTER_IDENT"])) return {};
  const { name, email } = FALLBACK_IDENTITY;
  return {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
}

export async function signsCommits(git: Git): Promise<boolean> {
  return (await git.ask(["config", "--type=bool", "commit.gpgSign"])) === "true";
}

export interface NewCommit {
  tree: string;
  parents: readonly string[];
  message: string;
  sign?: boolean;
}

/** Makes a commit that touches no branch, index or work tree, and runs no hook. */
export function commitTree(git: Git, commit: NewCommit, options?: GitOptions): Promise<string> {
  const parents = [...new Set(commit.parents)].flatMap((parent) => ["-p", parent]);
  const signing = commit.sign ? "--gpg-sign" : "--no-gpg-sign";
  return git.run(["commit-tree", signing, ...parents, commit.tree], { ...options, input: commit.message });
}

export interface MergedTree {
  tree: string;
  conflicts: string[];
}

/** Merges in memory. */
export async function mergeTrees(git: Git, ours: string, theirs: string): Promise<MergedTree> {
  const result = await git.attempt(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs]);
  const [tree, ...conflicts] = result.stdout.split("\0").filter(Boolean);
  if (!tree || result.code > 1) throw new Error(`git merge-tree failed: ${result.stderr.trim()}`);
  // Some conflicts, such as a folder renamed two ways, belong to no single file.
  return { tree, conflicts: result.code === 1 && conflicts.length === 0 ? ["(a folder rename)"] : conflicts };
}

export function changedFiles(git: Git, from: string, to: string, ...more: string[]): Promise<string[]> {
  return git.fields(["diff", "--name-only", "--no-renames", "-z", from, to, ...more]);
}
