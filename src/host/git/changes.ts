import type { Git } from "./git.ts";

export interface Change {
  /** Git's letter: A, M, D or T. */
  kind: string;
  path: string;
}

async function listChanges(git: Git, compared: string[]): Promise<Change[]> {
  const fields = await git.fields(["diff", "--name-status", "--no-renames", "-z", ...compared]);
  return fields.flatMap((kind, index) => (index % 2 === 0 ? [{ kind, path: fields[index + 1] ?? "" }] : []));
}

export function changesBetween(git: Git, from: string, to: string): Promise<Change[]> {
  return listChanges(git, [from, to]);
}

/** How the tracked files in the work tree differ from a commit, without looking into submodules. */
export function changesSince(git: Git, commit: string): Promise<Change[]> {
  return listChanges(git, ["--ignore-submodules", commit, "--"]);
}
