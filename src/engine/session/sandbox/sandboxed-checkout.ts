import { existsSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "../../../host/files.ts";
import { Git, type GitOptions } from "../../../host/git/git.ts";
import type { WorktreeStart } from "../../../host/git/worktrees.ts";
import { type Environment, run } from "../../../host/program.ts";
import type { Launch } from "../../drivers/driver.ts";
import { environmentFor } from "../environment/environment.ts";
import type { Checkout } from "../worktree/checkout.ts";
import { ConfinedGit, endStrandedGit } from "./confined-git.ts";
import { type ConfinedAgent, Confinement } from "./confinement.ts";
import { writeGitFolder } from "./git-folder.ts";
import { INSIDE } from "./inside-paths.ts";
import { placesOf, type Site } from "./places.ts";

/** Go makes its cache read-only. */
async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => run(["chmod", "-R", "u+rwX", path]).then(remove));
}

/** A clone that borrows the repo's objects. Nothing runs in it but within the sandbox, git included. */
export class SandboxedCheckout implements Checkout {
  readonly isConfined = true;
  readonly git: Git;

  constructor(private readonly site: Site) {
    this.git = new ConfinedGit(
      site,
      site.path,
      environmentFor(site.env, { checkout: site.repo.root, worktree: site.path }),
    );
  }

  gitWithHooks(env: Environment): Git {
    return new ConfinedGit(this.site, this.site.path, env, true);
  }

  get remains(): Git | undefined {
    const { gitDir } = placesOf(this.site);
    return new Confinement(this.site).origin && existsSync(gitDir) ? this.git.in(gitDir) : undefined;
  }

  prepare(launch: Launch, agent?: ConfinedAgent): Launch {
    return new Confinement(this.site).online(launch, agent);
  }

  async create(start: WorktreeStart, limits: GitOptions): Promise<void> {
    const { repo, env } = this.site;
    const main = new Git(repo.root, env);
    await this.removeOwnFolders();
    const isBranch = "branch" in start;
    const from = isBranch ? (start.createAt ?? `refs/heads/${start.branch}`) : start.detachedAt;
    const [commit, files] = await Promise.all([
      main.run(["rev-parse", "--verify", `${from}^{commit}`]),
      main.fields(["ls-tree", "-r", "-z", "--name-only", from]),
      writeGitFolder(this.site),
      // It also keeps the borrowed objects from being collected.
      isBranch && start.createAt && main.run(["branch", "--no-track", start.branch, start.createAt]),
    ]);
    await this.relink();
    await this.git.run(["checkout", "--quiet", ...(isBranch ? ["-B", start.branch] : ["--detach"]), commit], limits);
    new Confinement(this.site).noteOrigin(commit, files);
  }

  async relink(): Promise<void> {
    writeAtomically(join(this.site.path, ".git"), `gitdir: ${INSIDE.gitDir}\n`);
  }

  private async removeOwnFolders(): Promise<void> {
    const { gitDir, folder } = placesOf(this.site);
    rmSync(`${gitDir}.json`, { force: true });
    await Promise.all([gitDir, folder].map(removeFolder));
  }

  async remove(): Promise<void> {
    await endStrandedGit(this.site);
    await removeFolder(this.site.path);
    await this.removeOwnFolders();
  }
}
