import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isDamagedJson, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { cosawHome } from "../../host/folders.ts";
import { Git } from "../../host/git/git.ts";
import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { initNotePath, type KnownRepo, readKnownRepos, sharedFiles } from "../contract/home.ts";

export const WAKE_FILE = "wake";

/** A repo, as one user on one host sees it. */
export interface Repo {
  /** The main checkout. A bare clone has none, so there it is the worktree that the caller named. */
  root: string;
  gitDir: string;
  /** The live store. Under the git folder, `git clean`, `stash` and `switch` cannot reach it. */
  live: string;
  /** COSAW_HOME. */
  home: string;
  env: Environment;
  /** The checkout that the caller named, whose branch is the default target. */
  checkout: string;
}

export function repoAt(location: Pick<KnownRepo, "root" | "git_dir">, env: Environment): Repo {
  const { root, git_dir: gitDir } = location;
  return { root, gitDir, live: join(gitDir, "cosaw"), home: cosawHome(env), env, checkout: root };
}

export async function openRepo(folder: string | undefined, env: Environment): Promise<Repo> {
  const start = resolve(folder || env.COSAW_REPO || ".");
  const isFolder = statSync(start, { throwIfNoEntry: false })?.isDirectory();
  const query = ["rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel"];
  const result = isFolder ? await new Git(start, env).attempt(query) : undefined;
  const [gitDir, ownGitDir, checkout] = result?.code === 0 ? result.stdout.split("\n") : [];
  if (!gitDir || !checkout) {
    if (result?.stderr.includes("dubious ownership")) {
      throw new Refusal("invalid", `${start} belongs to another user.`, [
        "Allow it: git config --global --add safe.directory <path>",
      ]);
    }
    if (result?.stderr.includes("must be run in a work tree")) {
      throw new Refusal("invalid", `${start} has no checkout.`, [
        { opening: "Work in one of its worktrees, or name one with", act: { option: "repo" } },
      ]);
    }
    throw new Refusal("invalid", `${start} is not a git repository.`, [
      { opening: "Work inside one, or name one with", act: { option: "repo" } },
    ]);
  }
  // A bare clone can be called .git too, but it has no index.
  const isBesideMain = ownGitDir !== gitDir && basename(gitDir) === ".git" && existsSync(join(gitDir, "index"));
  const root = isBesideMain ? dirname(gitDir) : checkout;
  return { ...repoAt({ root, git_dir: gitDir }, env), checkout };
}

/** The repos that this user has run in, and that still exist. */
export function knownRepos(env: Environment): Repo[] {
  const known = readKnownRepos(cosawHome(env));
  return known.filter((repo) => existsSync(repo.git_dir)).map((repo) => repoAt(repo, env));
}

export function makeHome(home: string): void {
  // It holds briefs, screens and the orchestrator's token.
  mkdirSync(home, { recursive: true, mode: 0o700 });
}

export function rememberRepo(repo: Repo, initialised?: boolean): void {
  const path = sharedFiles(repo.home).repos;
  makeHome(repo.home);
  withLock(`${path}.lock`, () => {
    const known = readKnownRepos(repo.home);
    const before = known.find(({ git_dir }) => git_dir === repo.gitDir);
    const isDamaged = isDamagedJson(path);
    if (before && initialised === undefined && !isDamaged) return;
    const entry: KnownRepo = {
      root: repo.root,
      git_dir: repo.gitDir,
      initialised: initialised ?? (isDamaged && existsSync(initNotePath(repo.gitDir))),
    };
    writeJson(path, [...known.filter((other) => other !== before), entry], { durable: true });
  });
}

/** Tells the supervisor, and any command that is waiting, to look again. */
export function wake(live: string): void {
  writeFileSync(join(live, WAKE_FILE), "\n");
}
