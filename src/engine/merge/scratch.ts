import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readJson, writeJson } from "../../host/files.ts";
import { changedFiles } from "../../host/git/commits.ts";
import { type Git, WITHOUT_HOOKS } from "../../host/git/git.ts";
import { addWorktree, removeWorktree } from "../../host/git/worktrees.ts";
import type { LoggedResult } from "../../host/logged-command.ts";
import { endMarked } from "../../host/processes/index.ts";
import type { Commands, Config } from "../config/config.ts";
import { isManifest } from "../config/propose.ts";
import { MARK, type Runtime } from "../runtime.ts";
import { checkoutLimits, copyPersonalFiles, runIn, submoduleCommands, tearDown } from "../worktree/furnish.ts";
import { claimSlot } from "../worktree/slots.ts";
import { clearStaleLock } from "../worktree/task-worktree.ts";

/** What was last set up in the scratch worktree. */
interface Warmth {
  commit?: string;
  setup: Commands;
  /** Untracked files that setup made, which cleaning between gates must spare. */
  keep: string[];
}

export function scratchName({ store }: Runtime): string {
  return `gate-${store.id}`;
}

function warmthPath({ store }: Runtime): string {
  return store.localPath("scratch.json");
}

/** Gates and commits carry a mark of their own, so that ending their leftovers spares a service that setup started. */
export function queueMark(runtime: Runtime): { [MARK]: string } {
  return { [MARK]: runtime.markOf(`queue-${runtime.store.id}`) };
}

export async function endQueueProcesses(runtime: Runtime): Promise<void> {
  await endMarked(MARK, queueMark(runtime)[MARK]);
}

async function needsSetup(git: Git, warmth: Warmth, commit: string, setup: Commands): Promise<boolean> {
  if (!warmth.commit || !Bun.deepEquals(warmth.setup, setup)) return true;
  if (setup.length === 0) return false;
  const setupText = setup.flat().join(" ");
  return (await changedFiles(git, warmth.commit, commit)).some((file) => isManifest(file) || setupText.includes(file));
}

async function create(runtime: Runtime, path: string, commit: string, signal?: AbortSignal): Promise<Warmth> {
  await removeWorktree(runtime.git, path);
  claimSlot(runtime.store.repo.home, path, false);
  await addWorktree(runtime.git, path, { detachedAt: commit }, checkoutLimits(runtime, scratchName(runtime), signal));
  const warmth = { setup: [], keep: await copyPersonalFiles(runtime, path) };
  writeJson(warmthPath(runtime), warmth, { durable: true });
  return warmth;
}

async function reset(git: Git, commit: string, { keep }: Warmth): Promise<void> {
  await clearStaleLock(git);
  await git.run([...WITHOUT_HOOKS, "checkout", "--quiet", "--force", "--detach", commit]);
  const spared = keep.map((file) => `--exclude=/${file.replace(/[[\]*?\\]/g, "\\$&")}`);
  await git.run(["clean", "-ffdq", ...spared]);
}

/**
 * Puts the workflow's one scratch worktree at a commit. Ignored files stay, so builds are warm, and setup runs again
 * only if something that it reads has changed. Returns setup's result if it failed.
 */
export async function prepareScratch(
  runtime: Runtime,
  commit: string,
  config: Config,
  signal?: AbortSignal,
): Promise<LoggedResult | undefined> {
  const name = scratchName(runtime);
  const path = runtime.worktreeOf(name);
  const git = runtime.git.in(path);
  let warmth = existsSync(join(path, ".git")) ? readJson<Warmth>(warmthPath(runtime)) : undefined;
  if (warmth) await reset(git, commit, warmth);
  else warmth = await create(runtime, path, commit, signal);

  const setup = (await needsSetup(git, warmth, commit, config.setup)) ? config.setup : undefined;
  const commands = [...submoduleCommands(path), ...(setup ?? [])];
  if (commands.length === 0) return undefined;
  if (setup) {
    await endMarked(MARK, runtime.markOf(name));
    writeJson(warmthPath(runtime), { ...warmth, commit: undefined });
  }
  const result = await runIn(runtime, {
    name,
    purpose: "setup",
    commands,
    timeoutSeconds: config.timeouts.setup,
    signal,
  });
  if (!result.ok) return result;
  if (!setup) return undefined;
  const keep = await git.fields(["ls-files", "-z", "--others", "--exclude-standard", "--directory"]);
  writeJson(warmthPath(runtime), { commit, setup, keep } satisfies Warmth);
  return undefined;
}

export async function removeScratch(runtime: Runtime): Promise<void> {
  const name = scratchName(runtime);
  const path = runtime.worktreeOf(name);
  await endQueueProcesses(runtime);
  if (!existsSync(path) && !existsSync(warmthPath(runtime))) return;
  if (listFolder(path).length > 0) await tearDown(runtime, name);
  await endMarked(MARK, runtime.markOf(name));
  rmSync(warmthPath(runtime), { force: true });
  await removeWorktree(runtime.git, path);
}
