import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { openRepo } from "../../src/engine/store/repo.ts";
import { Git } from "../../src/host/git/git.ts";
import { writeFiles } from "./sandbox.ts";
import { scratchFolder } from "./scratch.ts";

/** A real repo in a throwaway home, for tests that call the engine in process and start no agent. */
export async function plainRepo(files: Record<string, string> = {}) {
  const home = scratchFolder("home");
  const root = join(home, "repo");
  const env = { HOME: home, PATH: "/usr/bin:/bin", COSAW_HOME: join(home, "cosaw"), GIT_CONFIG_NOSYSTEM: "1" };
  mkdirSync(root);
  const git = new Git(root, env);

  async function commit(more: Record<string, string>) {
    writeFiles(root, more);
    await git.run(["add", "--all"]);
    await git.run(["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "--allow-empty", "-m", "Work"]);
    return git.run(["rev-parse", "HEAD"]);
  }

  await git.run(["init", "-b", "main"]);
  const base = await commit(files);
  return { home, root, env, git, base, commit, repo: await openRepo(root, env) };
}
