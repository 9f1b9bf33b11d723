import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readKnownRepos } from "../../engine/contract/home.ts";
import { listFolder } from "../../host/files.ts";
import { Git } from "../../host/git/git.ts";
import { isWithin } from "../../host/paths.ts";
import { errnoOf, Refusal } from "../../host/refusal.ts";
import { typedCosawMcp } from "../backend/locate.ts";
import { Denial } from "../denial.ts";
import { OneAtATime } from "../one-at-a-time.ts";
import type { Settings } from "../settings.ts";
import type { PathMap } from "./path-map.ts";
import { FIRST_BRANCH, Repository } from "./repository.ts";

/** What git, a fresh volume or a file browser leaves in a folder that is still empty to its owner. */
const NOT_CONTENT = [".git", "lost+found", ".DS_Store"];

/** With symlinks resolved, or undefined for a path that leads nowhere. */
function realPath(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}

function nearestRealPath(path: string): string {
  return realPath(path) ?? nearestRealPath(dirname(path));
}

/** None, for a root that cannot be read: a launch there says why. */
function foldersIn(root: string): string[] {
  try {
    const entries = readdirSync(root, { withFileTypes: true });
    const visible = entries.filter((entry) => entry.isDirectory() && !entry.name.startsWith("."));
    return visible.map(({ name }) => join(root, name)).sort();
  } catch {
    return [];
  }
}

function isEmpty(folder: string, workspace: string): boolean {
  try {
    return readdirSync(folder).every((name) => NOT_CONTENT.includes(name));
  } catch (error) {
    const problem = errnoOf(error) === "ENOENT" ? "does not exist" : `is not a readable folder (${errnoOf(error)})`;
    throw new Refusal("invalid", `workspace ${workspace} ${problem}. Name a git repo, or an empty folder.`);
  }
}

/** Decides where agents may be launched. */
export class Workspaces {
  private readonly queue = new OneAtATime();
  private readonly defaultRoot: string;

  constructor(
    private readonly settings: Pick<Settings, "home" | "env" | "workspaceRoots">,
    private readonly paths: PathMap,
  ) {
    this.defaultRoot = join(settings.home, "workspaces");
    if (settings.workspaceRoots.length === 0) mkdirSync(this.defaultRoot, { recursive: true });
  }

  /** The folders under which a launch is allowed, as callers name them. */
  roots(): string[] {
    return this.localRoots().map((root) => this.paths.toHost(root));
  }

  /** Workspaces to offer a person: each root that is a repo, and the folders in each that is not. */
  candidates(): string[] {
    const folders = this.localRoots().flatMap((root) => (existsSync(join(root, ".git")) ? root : foldersIn(root)));
    return folders.map((folder) => this.paths.toHost(folder));
  }

  /** Launches in the repo at a caller's path. An empty folder becomes one, and is empty again if the request is refused. */
  async launchIn<T>(workspace: string, target: string | undefined, launch: (repo: string) => Promise<T>): Promise<T> {
    const path = this.paths.toContainer(resolve(workspace));
    // First, so that the answer never tells what exists outside the roots.
    this.confine(nearestRealPath(path), `workspace ${workspace} is`);
    const folder = realPath(path) ?? path;
    const gitFolder = join(folder, ".git");
    const first = await this.queue.run(folder, async () => {
      if (existsSync(gitFolder) || !isEmpty(folder, workspace)) return this.prepare(folder, workspace);
      if (target && target !== FIRST_BRANCH) {
        const problem = `workspace ${workspace} is empty, so it would become a new repo whose only branch is ${FIRST_BRANCH}`;
        throw new Refusal(
          "invalid",
          `${problem}, and not ${target}. Nothing was changed. Name the repo that has that branch.`,
        );
      }
      // Still in the queue, so that no other launch is using the repo if it is removed.
      try {
        await this.prepare(folder, workspace);
        return { launched: await launch(folder) };
      } catch (error) {
        const mayHaveBegun = listFolder(join(gitFolder, "cosaw", "workflows")).length > 0;
        // If the host is at fault, the remedy may be a config file, which needs a repo to be in.
        const isHostsFault = error instanceof Refusal && error.code === "unavailable";
        if (!mayHaveBegun && !isHostsFault) rmSync(gitFolder, { recursive: true, force: true });
        throw error;
      }
    });
    return first ? first.launched : launch(folder);
  }

  private async prepare(folder: string, workspace: string): Promise<undefined> {
    const repository = new Repository(new Git(folder, this.settings.env));
    const empty = isEmpty(folder, workspace);
    if (empty) await repository.createIfMissing();
    const checkouts = await repository.checkouts();
    for (const checkout of checkouts) this.confine(checkout, `workspace ${workspace} belongs to a repo`);
    if (empty) await repository.commitIfUnborn();
    if (checkouts.length > 0) return;
    throw new Refusal(
      "invalid",
      `workspace ${workspace} has files but is not a git repo. They are untouched. ` +
        'There, run: git init && git add -A && git commit -m "Start"',
    );
  }

  private localRoots(): string[] {
    const { workspaceRoots, home } = this.settings;
    if (workspaceRoots.length > 0) return workspaceRoots;
    const initialised = readKnownRepos(home).filter((repo) => repo.initialised);
    return [this.defaultRoot, ...initialised.map((repo) => repo.root)];
  }

  private confine(path: string, subject: string): void {
    const roots = this.localRoots().flatMap((root) => realPath(root) ?? []);
    if (roots.some((root) => isWithin(root, path))) return;
    const remedy =
      this.settings.workspaceRoots.length > 0 ? "" : `run ${typedCosawMcp(this.settings.env)} init in the repo, or `;
    throw new Denial(
      "forbidden",
      `${subject} outside the allowed roots (${this.roots().join(", ")}), once symlinks are resolved. ` +
        `Nothing was started. To allow it, ${remedy}add it to COSAW_WORKSPACES.`,
    );
  }
}
