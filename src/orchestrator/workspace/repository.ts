import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { identityFallback } from "../../host/git/commits.ts";
import { type Git, WITHOUT_HOOKS } from "../../host/git/git.ts";
import { Refusal } from "../../host/refusal.ts";

export const FIRST_BRANCH = "main";

/** The little that the orchestrator asks of git: whose a folder is, and to make an empty one a repo. */
export class Repository {
  constructor(private readonly git: Git) {}

  /** The folders that working here would change: this checkout and, for a linked worktree, its main one. */
  async checkouts(): Promise<string[]> {
    const query = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
    const { code, stdout, stderr } = await this.git.attempt(query);
    if (code !== 0 && stderr.includes("not a git repository")) return [];
    if (code !== 0) throw unusable(stderr);
    const [checkout = "", gitFolder = ""] = stdout.split("\n");
    return [checkout, dirname(gitFolder)];
  }

  async createIfMissing(): Promise<void> {
    if (!existsSync(join(this.git.folder, ".git"))) await this.change("init", `--initial-branch=${FIRST_BRANCH}`);
  }

  /** Tasks need a commit to branch from. Nobody is there to answer a hook or a signing prompt. */
  async commitIfUnborn(): Promise<void> {
    if (await this.git.ask(["rev-parse", "--verify", "HEAD"])) return;
    await this.change(...WITHOUT_HOOKS, "commit", "--allow-empty", "--no-gpg-sign", "--message=Start the repository");
  }

  private async change(...words: string[]): Promise<void> {
    const { code, stderr } = await this.git.attempt(words, { env: await identityFallback(this.git) });
    if (code !== 0) throw unusable(stderr);
  }
}

function unusable(complaint: string): Refusal {
  return new Refusal("invalid", `git cannot use this workspace. Nothing was started.\n${complaint.trim()}`);
}
