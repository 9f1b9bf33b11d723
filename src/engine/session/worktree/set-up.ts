import { cpSync, existsSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import type { Git, GitOptions } from "../../../host/git/git.ts";
import { type LoggedResult, runLogged } from "../../../host/logged-command.ts";
import { isWithin } from "../../../host/paths.ts";
import type { Environment } from "../../../host/program.ts";
import { realLocation } from "../../drivers/guard/checkouts.ts";
import { DRIVER } from "../../drivers/index.ts";
import type { Commands } from "../../model/config.ts";
import { slotVariables } from "../../store/slots.ts";
import { environmentFor } from "../environment/environment.ts";
import { MARK, type Runtime } from "../runtime.ts";

const INCLUDE_FILE = ".worktreeinclude";

/** For everything that runs in a worktree: setup, agent, gate and teardown. */
export function environmentIn(runtime: Runtime, name: string): Environment {
  const { store, env } = runtime;
  const worktree = runtime.worktreeOf(name);
  const own = { PWD: worktree, COSAW_WORKFLOW_ID: store.id, [MARK]: runtime.markOf(name) };
  return {
    ...environmentFor(env, { checkout: store.repo.root, worktree }),
    ...own,
    ...slotVariables(store.repo.home, worktree),
  };
}

/** A checkout runs the repo's post-checkout hook, which is set-up too: it is timed, and what it starts is the worktree's. */
export function checkoutLimits(runtime: Runtime, name: string, signal?: AbortSignal): GitOptions {
  return {
    timeoutMs: runtime.store.read().config.timeouts.setup * 1000,
    signal,
    env: { [MARK]: runtime.markOf(name) },
  };
}

export interface WorktreeRun {
  /** The session's name, or the scratch worktree's. */
  name: string;
  purpose: "setup" | "gate" | "teardown";
  commands: Commands;
  timeoutSeconds: number;
  env?: Environment;
  signal?: AbortSignal;
}

export function logOf({ store }: Runtime, name: string, purpose: WorktreeRun["purpose"]): string {
  return store.localPath("logs", `${name}.${purpose}.log`);
}

export function runIn(
  runtime: Runtime,
  { name, purpose, commands, env, ...limits }: WorktreeRun,
): Promise<LoggedResult> {
  const log = logOf(runtime, name, purpose);
  return runLogged(commands, {
    cwd: runtime.worktreeOf(name),
    env: { ...environmentIn(runtime, name), ...env },
    log,
    prepare: (launch) => runtime.checkoutOf(name).prepare(launch),
    ...limits,
  });
}

/** Files that are both listed in .worktreeinclude and ignored. */
export async function includedFiles(git: Git): Promise<string[]> {
  if (!existsSync(join(git.folder, INCLUDE_FILE))) return [];
  const listed = await git.run(["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`]);
  const ignored = listed && (await git.ask(["check-ignore", "-z", "--stdin"], { input: listed }));
  return (ignored ?? "").split("\0").filter(Boolean);
}

export async function personalFiles(git: Git): Promise<string[]> {
  return [...new Set([...DRIVER.personalFiles, ...(await includedFiles(git))])];
}

/** Hooks that a tool such as husky generated inside the checkout. Without them, git would silently run no hook. */
export async function generatedHooks(git: Git): Promise<string[]> {
  const folder = await git.ask(["config", "--type=path", "core.hooksPath"]);
  if (!folder || isAbsolute(folder) || normalize(folder).startsWith("..")) return [];
  return git.fields(["--literal-pathspecs", "ls-files", "-z", "--others", "--", folder]);
}

/** Copies in those of the main checkout's files that the worktree lacks. Returns them: they are never to be committed. */
export function copyFromCheckout({ git }: Pick<Runtime, "git">, worktree: string, wanted: readonly string[]): string[] {
  // Through a link that an agent has made, the copy could land anywhere.
  const isFree = (path: string): boolean => !existsSync(path) && isWithin(realLocation(worktree), realLocation(path));
  const files = wanted.filter((file) => existsSync(join(git.folder, file)) && isFree(join(worktree, file)));
  for (const file of files) {
    cpSync(join(git.folder, file), join(worktree, file), { recursive: true, dereference: true });
  }
  return files;
}

export function submoduleCommands(worktree: string): Commands {
  const update = ["git", "submodule", "update", "--init", "--recursive", "--force"];
  return existsSync(join(worktree, ".gitmodules")) ? [update] : [];
}

/** A failure is logged, and does not keep the worktree. */
export async function tearDown(runtime: Runtime, name: string): Promise<void> {
  const { teardown: commands, timeouts } = runtime.store.read().config;
  if (commands.length === 0) return;
  const { ok } = await runIn(runtime, {
    name,
    purpose: "teardown",
    commands,
    timeoutSeconds: timeouts.setup,
  });
  if (!ok) runtime.store.log({ type: "teardown_failed", session: name });
}
