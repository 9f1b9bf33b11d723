import { existsSync } from "node:fs";
import { join } from "node:path";
import { Git, type GitOptions } from "../../../host/git/git.ts";
import { addWorktree, removeWorktree, type WorktreeStart } from "../../../host/git/worktrees.ts";
import type { Environment } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import type { Launch } from "../../drivers/driver.ts";
import type { ConfinedAgent } from "../sandbox/confinement.ts";
import { placesOf, type Site } from "../sandbox/places.ts";
import { SandboxedCheckout } from "../sandbox/sandboxed-checkout.ts";

/** A folder in which an agent or a gate works. All that runs there goes through this. */
export interface Checkout {
  isConfined: boolean;
  git: Git;
  /** For a commit that runs the repo's hooks. */
  gitWithHooks(env: Environment): Git;
  /** Its git folder, if that has branches of its own, which outlive its files. */
  remains: Git | undefined;
  /** What to start in order to run a command there. */
  prepare(launch: Launch, agent?: ConfinedAgent): Launch;
  create(start: WorktreeStart, limits: GitOptions): Promise<void>;
  /** Puts back a `.git` file that was deleted. */
  relink(): Promise<void>;
  /** In whatever state it is in. The caller has saved what it held. */
  remove(): Promise<void>;
}

function linkedWorktree({ repo, env, config, path }: Site): Checkout {
  const main = new Git(repo.root, env);
  function unconfined<T>(thing: T): T {
    if (!config.sandbox) return thing;
    throw new Refusal(
      "conflict",
      `${path} was made before the sandbox was on, so nothing more runs there. Run gc, and retry.`,
    );
  }
  return {
    isConfined: false,
    git: main.in(path),
    gitWithHooks: (own) => unconfined(new Git(path, own)),
    remains: undefined,
    prepare: unconfined,
    create: (start, limits) => addWorktree(main, path, start, { ...limits, gitDir: repo.gitDir }),
    relink: async () => void (await main.attempt(["worktree", "repair"])),
    remove: () => removeWorktree(main, path),
  };
}

/** One that exists stays what it is, whatever the config says by now. */
export function checkoutAt(site: Site): Checkout {
  const isSandboxed =
    existsSync(placesOf(site).gitDir) || (site.config.sandbox && !existsSync(join(site.path, ".git")));
  return isSandboxed ? new SandboxedCheckout(site) : linkedWorktree(site);
}
