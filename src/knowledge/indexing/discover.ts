import { existsSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { acquireLock } from "../../host/flock.ts";
import { type RunResult, run } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { gitRootOf } from "../checkouts.ts";
import type { Settings } from "../settings.ts";
import { DEPENDENCY_FOLDERS, isInOutput, type Selection, select } from "./selection.ts";

/** The files of one repo or plain folder that are documents, or could be taken for them. */
export interface Listing {
  folder: string;
  files: { path: string; selection: Selection }[];
}

/** Each name follows a tag and a space. */
const LIST_FILES = [
  ...["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"],
  ...[".git", ".cosaw", ...DEPENDENCY_FOLDERS].map((name) => `--exclude=${name}/`),
];
const UNTRACKED_TAG = "?";

function git(words: readonly string[], cwd: string, { env }: Settings): Promise<RunResult> {
  // A git hook exports GIT_DIR and the like, and a repo's file-system monitor is a program of its choosing.
  const own = Object.entries(env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/.test(name));
  return run(["git", "-c", "core.fsmonitor=false", ...words], { cwd, env: Object.fromEntries(own) });
}

/** Lent to a folder that is not a repo, so that git itself still reads its .gitignore files. */
async function emptyRepo(settings: Settings): Promise<string> {
  const repo = join(settings.dataFolder, "empty.git");
  using _lock = await acquireLock(`${repo}.lock`);
  if (!existsSync(join(repo, "objects"))) await git(["init", "--bare", "--template=", repo], "/", settings);
  return repo;
}

async function taggedNamesIn(folder: string, settings: Settings): Promise<string[]> {
  let listed = await git(LIST_FILES, folder, settings);
  // An enclosing repo may ignore the very folder that was asked for, as one of dotfiles does.
  const isIgnored = async (): Promise<boolean> => (await git(["check-ignore", "-q", "."], folder, settings)).code === 0;
  if (listed.code !== 0 || (listed.stdout === "" && (await isIgnored()))) {
    listed = await git([`--git-dir=${await emptyRepo(settings)}`, "--work-tree=.", ...LIST_FILES], folder, settings);
  }
  if (listed.code === 0) return [...new Set(listed.stdout.split("\0"))];
  throw new Refusal("unavailable", `git could not list ${folder}, so nothing was indexed: ${listed.stderr.trim()}`);
}

/** Where .git is a file, this is a worktree: a second copy of documents that are already here. */
function isClone(folder: string): boolean {
  return statSync(join(folder, ".git"), { throwIfNoEntry: false })?.isDirectory() === true;
}

/** A folder's documents that git does not ignore, then those of each clone inside it. */
export async function discover(folder: string, settings: Settings): Promise<Listing[]> {
  const prefix = join(folder, "/");
  const withinProject = join(relative(gitRootOf(folder) ?? dirname(folder), folder), "/");
  const listing: Listing = { folder, files: [] };
  const clones: Listing[] = [];
  for (const tagged of await taggedNamesIn(folder, settings)) {
    const name = tagged.slice(2);
    const selection = select(withinProject, name, !tagged.startsWith(UNTRACKED_TAG));
    if (selection) listing.files.push({ path: prefix + name, selection });
    if (name.endsWith("/") && !isInOutput(name) && isClone(prefix + name)) {
      clones.push(...(await discover(prefix + name.slice(0, -1), settings)));
    }
  }
  return [listing, ...clones];
}
