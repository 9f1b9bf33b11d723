import { lstatSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

const MOST_LINKS = 40;

/** An agent's place in its repo. */
export interface Bounds {
  worktree: string;
  /** The main checkout. */
  root: string;
  gitDir: string;
}

function kindOf(path: string): "link" | "file" | "folder" | undefined {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return "link";
    return stats.isFile() ? "file" : "folder";
  } catch {
    return undefined;
  }
}

/** Where a write to an absolute path would land. Unlike `realpath`, it follows links to what does not exist yet. */
export function realLocation(path: string, links = 0): string {
  if (path === dirname(path)) return path;
  const parent = realLocation(dirname(path), links);
  const location = join(parent, basename(path));
  const kind = kindOf(location);
  if (kind === undefined || links >= MOST_LINKS) return location;
  // On a disk that ignores case, this also settles the spelling.
  if (kind !== "link") return realpathSync.native(location);
  const target = readlinkSync(location);
  return realLocation(isAbsolute(target) ? target : `${parent}/${target}`, links + 1);
}

/** The folder in which git keeps a linked worktree's HEAD and index. */
export function adminFolderOf(worktree: string): string | undefined {
  const link = join(worktree, ".git");
  const named = kindOf(link) === "file" ? /^gitdir: (.+)/.exec(readFileSync(link, "utf8"))?.[1] : undefined;
  return named && realLocation(resolve(worktree, named));
}

/**
 * The innermost folder of the repo's that holds a path: the agent's worktree, another one, the main checkout or the git
 * folder. It is the innermost because worktrees may live inside the checkout.
 */
export function holderOf(path: string, bounds: Bounds): { folder: string; isOwn: boolean } | undefined {
  const gitDir = realLocation(bounds.gitDir);
  const own = [realLocation(bounds.worktree), adminFolderOf(bounds.worktree)];
  const shared = [realLocation(bounds.root), gitDir];
  for (let folder = realLocation(path); folder !== dirname(folder); folder = dirname(folder)) {
    if (own.includes(folder)) return { folder, isOwn: true };
    const admin = adminFolderOf(folder);
    const isWorktree = admin !== undefined && dirname(admin) === join(gitDir, "worktrees");
    if (isWorktree || shared.includes(folder)) return { folder, isOwn: false };
  }
  return undefined;
}
