import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { type Environment, type RunOptions, type RunResult, run } from "../program.ts";
import { removeHalfMadeWorktrees } from "./half-made.ts";

const LOCK_CONTENTION = /\.lock': File exists|could not lock config file/;
const WORKTREE_IN_THE_MAKING = /failed to read .*commondir|bad object worktrees\/.*\/HEAD/;
const LOCK_RETRIES = 8;
/** Inherited from a git hook, these would point every call at some other repo or index. */
const LOCATION_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY)$/;

export type GitOptions = Pick<RunOptions, "input" | "timeoutMs" | "signal" | "env">;

export function withoutGitLocation(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION_VARIABLES.test(name)));
}

export class GitError extends Error {
  constructor(
    args: readonly string[],
    readonly result: RunResult,
  ) {
    const said = result.timedOut ? "it timed out" : (result.stderr || result.stdout).trim();
    super(`git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"))} failed: ${said}`);
  }
}

/** Git in one folder. The only place that starts it, and the only one that retries its lock errors. */
export class Git {
  protected readonly env: Environment;

  constructor(
    readonly folder: string,
    env: Environment = process.env,
  ) {
    // Nobody is there to answer a prompt, and a read must not take the index lock from under an agent.
    this.env = {
      ...withoutGitLocation(env),
      GIT_TERMINAL_PROMPT: "0",
      GIT_OPTIONAL_LOCKS: "0",
      LANGUAGE: "en",
    };
  }

  in(folder: string): Git {
    return new Git(folder, this.env);
  }

  protected launchOf(command: string[], env: Environment): { command: string[]; env: Environment } {
    return { command, env };
  }

  /** A folder that both this process and git can write. */
  get tempFolder(): string {
    return tmpdir();
  }

  /** Where this process finds a file of git's own, such as the index. */
  async pathOf(name: string): Promise<string> {
    return resolve(this.folder, await this.run(["rev-parse", "--git-path", name]));
  }

  /** Makes a commit or a tree that was made here known to the whole repo, and returns it. Linked worktrees share theirs. */
  async share(object: string): Promise<string> {
    return object;
  }

  async attempt(args: readonly string[], options: GitOptions = {}): Promise<RunResult> {
    const { command, env } = this.launchOf(["git", "-c", "core.quotePath=false", ...args], {
      ...this.env,
      ...options.env,
    });
    for (let retry = 0; ; retry++) {
      const result = await run(command, { ...options, cwd: this.folder, env });
      if (result.code === 0 || retry === LOCK_RETRIES) return result;
      const isWorktree = WORKTREE_IN_THE_MAKING.test(result.stderr);
      if (!isWorktree && !LOCK_CONTENTION.test(result.stderr)) return result;
      await Bun.sleep(10 * 2 ** retry);
      const gitDir = isWorktree && (await this.ask(["rev-parse", "--path-format=absolute", "--git-common-dir"]));
      if (gitDir) removeHalfMadeWorktrees(gitDir);
    }
  }

  /** Its output, without the last newline. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.code !== 0) throw new GitError(args, result);
    return result.stdout.replace(/\n$/, "");
  }

  /** For questions that git answers "no" to by failing. */
  async ask(args: readonly string[], options?: GitOptions): Promise<string | undefined> {
    const result = await this.attempt(args, options);
    return result.code === 0 ? result.stdout.replace(/\n$/, "") : undefined;
  }

  /** The fields of a command that was given `-z`. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split("\0").filter(Boolean);
  }
}

/** For bookkeeping that no person asked for, and that a repo's hooks should therefore not see. */
export const WITHOUT_HOOKS = ["-c", "core.hooksPath=/dev/null"] as const;
