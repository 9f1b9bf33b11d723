import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Environment, type RunResult, run } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";

/** A container has no git identity, and nobody is there to answer a hook or a signing prompt. */
const UNATTENDED_COMMIT = [
  "user.name=COSAW",
  "user.email=cosaw@localhost",
  "commit.gpgsign=false",
  "core.hooksPath=/dev/null",
].flatMap((setting) => ["-c", setting]);

/** The little that the orchestrator asks of git: whose a folder is, and to make an empty one a repo. */
export class Repository {
  constructor(
    private readonly folder: string,
    private readonly env: Environment,
  ) {}

  /** The folders that working here would change: this checkout and, for a linked worktree, its main one. */
  async checkouts(): Promise<string[]> {
    const found = await this.git(
      "rev-parse",
      "--path-format=absolute",
      "--show-toplevel",
      "--git-common-dir",
    );
    if (found.code !== 0 && found.stderr.includes("not a git repository")) return [];
    const [checkout = "", gitFolder = ""] = this.outputOf(found).split("\n");
    return [checkout, dirname(gitFolder)];
  }

  async createIfMissing(): Promise<void> {
    if (existsSync(join(this.folder, ".git"))) return;
    this.outputOf(await this.git("init", "--initial-branch=main"));
  }

  /** Tasks need a commit to branch from. */
  async commitIfUnborn(): Promise<void> {
    if ((await this.git("rev-parse", "--verify", "--quiet", "HEAD")).code === 0) return;
    this.outputOf(
      await this.git(...UNATTENDED_COMMIT, "commit", "--allow-empty", "--message=Start the repository"),
    );
  }

  private git(...words: string[]): Promise<RunResult> {
    return run(["git", ...words], { cwd: this.folder, env: { ...this.env, LC_ALL: "C" } });
  }

  private outputOf({ code, stdout, stderr }: RunResult): string {
    if (code === 0) return stdout;
    throw new Refusal("invalid", `git cannot use this workspace. Nothing was started.\n${stderr.trim()}`);
  }
}
