import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { acquireLock } from "../../host/flock.ts";
import { type RunResult, run } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Settings } from "../settings.ts";

/** The Markdown files of one repo or plain folder. */
export interface Listing {
  folder: string;
  paths: string[];
}

const SKIPPED_FOLDERS = [".git", ".cosaw", "node_modules", "target", ".venv", "vendor", ".direnv", "dist", "build"];
const IN_SKIPPED_FOLDER = new RegExp(`(^|/)(${SKIPPED_FOLDERS.join("|").replaceAll(".", "\\.")})/`);
const MARKDOWN = /\.(md|markdown|mdx)$/i;
/** A daemon's running log, which is not knowledge. */
const ACTIVITY_LOG = /\/_memory\/(.*\/)?activity-log\.md$/;

const LIST_FILES = [
  ...["ls-files", "-z", "--cached", "--others", "--exclude-standard"],
  ...SKIPPED_FOLDERS.map((name) => `--exclude=${name}/`),
];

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

async function namesIn(folder: string, settings: Settings): Promise<string[]> {
  let listed = await git(LIST_FILES, folder, settings);
  // An enclosing repo may ignore the very folder that was asked for, as one of dotfiles does.
  const isIgnored = async (): Promise<boolean> => (await git(["check-ignore", "-q", "."], folder, settings)).code === 0;
  if (listed.code !== 0 || (listed.stdout === "" && (await isIgnored()))) {
    listed = await git([`--git-dir=${await emptyRepo(settings)}`, "--work-tree=.", ...LIST_FILES], folder, settings);
  }
  if (listed.code === 0) return [...new Set(listed.stdout.split("\0"))];
  throw new Refusal("unavailable", `git could not list ${folder}, so nothing was indexed: ${listed.stderr.trim()}`);
}

/** A folder's Markdown that git does not ignore, then that of each clone inside it. */
export async function discover(folder: string, settings: Settings): Promise<Listing[]> {
  const prefix = join(folder, "/");
  const names = (await namesIn(folder, settings)).filter((name) => !IN_SKIPPED_FOLDER.test(name));
  const paths = names.filter((name) => MARKDOWN.test(name)).map((name) => prefix + name);
  const listings = [{ folder, paths: paths.filter((path) => !ACTIVITY_LOG.test(path)) }];
  for (const name of names.filter((each) => each.endsWith("/"))) {
    // Where .git is a file, this is a worktree: a second copy of documents that are already here.
    const isClone = statSync(join(folder, name, ".git"), { throwIfNoEntry: false })?.isDirectory();
    if (isClone) listings.push(...(await discover(prefix + name.slice(0, -1), settings)));
  }
  return listings;
}
