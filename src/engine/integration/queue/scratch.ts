import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { changedFiles } from "../../../host/git/commits.ts";
import { type Git, WITHOUT_HOOKS } from "../../../host/git/git.ts";
import { branchTip } from "../../../host/git/refs.ts";
import { identicalFiles } from "../../../host/git/trees.ts";
import type { LoggedResult } from "../../../host/logged-command.ts";
import { endMarked } from "../../../host/processes/index.ts";
import { integrationBranch } from "../../model/branches.ts";
import type { Commands, Config } from "../../model/config.ts";
import { MARK, type Runtime } from "../../session/runtime.ts";
import {
  checkoutLimits,
  copyFromCheckout,
  includedFiles,
  personalFiles,
  runIn,
  submoduleCommands,
  tearDown,
} from "../../session/worktree/set-up.ts";
import { clearStaleLock } from "../../session/worktree/task-worktree.ts";
import { isManifest } from "../../store/config/propose.ts";
import { claimSlot } from "../../store/slots.ts";

/** What was last set up in the scratch worktree. */
interface ScratchSetup {
  commit?: string;
  setup: Commands;
  /** Untracked files that setup made, which cleaning between gates must spare. */
  keep: string[];
  /** The commit for which it was made clean, until it goes to another. */
  clean_at?: string;
}

export function scratchName({ store, lane }: Runtime): string {
  return `gate${lane || ""}-${store.id}`;
}

function setupNotePath({ store, lane }: Runtime): string {
  return store.localPath(`scratch${lane || ""}.json`);
}

/** The first lane, and each other one that has a worktree. */
export function lanesOf(runtime: Runtime): Runtime[] {
  const others = listFolder(runtime.owner.worktrees).flatMap((name) => {
    const [, lane, id] = name.match(/^gate(\d+)-(.*)$/) ?? [];
    return id === runtime.store.id ? Number(lane) : [];
  });
  return [0, ...others].map((lane) => runtime.inLane(lane));
}

/** Gates and commits carry a mark of their own, so that ending their leftovers spares a service that setup started. */
export function queueMark(runtime: Runtime): { [MARK]: string } {
  return { [MARK]: runtime.markOf(`queue${runtime.lane || ""}-${runtime.store.id}`) };
}

export async function endQueueProcesses(runtime: Runtime): Promise<void> {
  await endMarked(MARK, queueMark(runtime)[MARK]);
}

async function needsSetup(git: Git, last: ScratchSetup, commit: string, setup: Commands): Promise<boolean> {
  if (!last.commit || !Bun.deepEquals(last.setup, setup)) return true;
  if (setup.length === 0) return false;
  const setupText = setup.flat().join(" ");
  return (await changedFiles(git, last.commit, commit)).some((file) => isManifest(file) || setupText.includes(file));
}

export interface ScratchRequest {
  commit: string;
  /** Start from nothing, as a fresh clone would. */
  clean?: boolean;
  /** A check may share the clean checkout that the gate has just had. */
  isCheck?: boolean;
  signal?: AbortSignal;
}

async function create(
  runtime: Runtime,
  path: string,
  { commit, clean, signal }: ScratchRequest,
): Promise<ScratchSetup> {
  const { git } = runtime;
  const name = scratchName(runtime);
  await runtime.checkoutOf(name).remove();
  claimSlot(runtime.store.repo.home, path, false);
  await runtime.checkoutOf(name).create({ detachedAt: commit }, checkoutLimits(runtime, name, signal));
  // A clean gate gets only what the repo itself says that a checkout needs.
  const last = {
    setup: [],
    clean_at: clean ? commit : undefined,
    keep: copyFromCheckout(runtime, path, await (clean ? includedFiles : personalFiles)(git)),
  };
  writeJson(setupNotePath(runtime), last, { durable: true });
  return last;
}

/** The tracked files that are no longer as the commit has them. The record does not count. */
export async function editedFiles(git: Git, commit: string): Promise<string[]> {
  const diff = ["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", commit, "--", ":(exclude).cosaw"];
  const differing = await git.fields(diff);
  const identical = await identicalFiles(git, commit, differing);
  return differing.filter((file) => !identical.includes(file));
}

async function reset(git: Git, commit: string, { keep }: ScratchSetup): Promise<void> {
  await clearStaleLock(git);
  await git.run([...WITHOUT_HOOKS, "checkout", "--quiet", "--force", "--detach", commit]);
  const spared = keep.map((file) => `--exclude=/${file.replace(/[[\]*?\\]/g, "\\$&")}`);
  await git.run(["clean", "-ffdq", ...spared]);
}

export interface Prepared {
  /** Setup's result, if it failed. */
  failure?: LoggedResult;
  /** The tracked files that setup changed. */
  edited: string[];
}

/**
 * Puts the lane's scratch worktree at a commit. Unless it is to be clean, ignored files stay, so builds are
 * warm, and setup runs again only if something that it reads has changed.
 */
export async function prepareScratch(runtime: Runtime, request: ScratchRequest, config: Config): Promise<Prepared> {
  const { commit, clean, signal } = request;
  const name = scratchName(runtime);
  const path = runtime.worktreeOf(name);
  const isShared = request.isCheck && readJsonIfWhole<ScratchSetup>(setupNotePath(runtime))?.clean_at === commit;
  if (clean && !isShared) await removeScratch(runtime);
  let last = existsSync(join(path, ".git")) ? readJsonIfWhole<ScratchSetup>(setupNotePath(runtime)) : undefined;
  if (last?.clean_at && last.clean_at !== commit) {
    last = { ...last, clean_at: undefined };
    writeJson(setupNotePath(runtime), last);
  }
  if (last) await reset(runtime.checkoutOf(name).git, commit, last);
  else last = await create(runtime, path, request);

  const { git } = runtime.checkoutOf(name);
  const setup = (await needsSetup(runtime.git, last, commit, config.setup)) ? config.setup : undefined;
  const commands = [...submoduleCommands(path), ...(setup ?? [])];
  if (commands.length === 0) return { edited: [] };
  if (setup) {
    await endMarked(MARK, runtime.markOf(name));
    writeJson(setupNotePath(runtime), { ...last, commit: undefined });
  }
  const result = await runIn(runtime, {
    name,
    purpose: "setup",
    commands,
    timeoutSeconds: config.timeouts.setup,
    signal,
  });
  if (!result.ok) return { failure: result, edited: [] };
  if (!setup) return { edited: [] };
  const [keep, edited] = await Promise.all([
    git.fields(["ls-files", "-z", "--others", "--exclude-standard", "--directory"]),
    editedFiles(git, commit),
  ]);
  // The next checkout undoes such edits, so setup must then make them again.
  writeJson(setupNotePath(runtime), {
    ...last,
    commit: edited.length > 0 ? undefined : commit,
    setup,
    keep,
  } satisfies ScratchSetup);
  return { edited };
}

/** It is only a head start. Whatever goes wrong goes wrong again at the first gate, which says so. */
export async function prepareScratchAhead(runtime: Runtime, lanes: number, signal?: AbortSignal): Promise<void> {
  const { store, git } = runtime;
  const missing = Array.from({ length: lanes }, (_, lane) => runtime.inLane(lane)).filter(
    (lane) => !existsSync(runtime.worktreeOf(scratchName(lane))),
  );
  const commit = missing.length > 0 && (await branchTip(git, integrationBranch(store.id)));
  if (!commit) return;
  await Promise.allSettled(missing.map((lane) => prepareScratch(lane, { commit, signal }, store.read().config)));
}

export async function removeScratch(runtime: Runtime): Promise<void> {
  const name = scratchName(runtime);
  const path = runtime.worktreeOf(name);
  await endQueueProcesses(runtime);
  if (!existsSync(path) && !existsSync(setupNotePath(runtime))) return;
  if (listFolder(path).length > 0) await tearDown(runtime, name);
  await endMarked(MARK, runtime.markOf(name));
  rmSync(setupNotePath(runtime), { force: true });
  await runtime.checkoutOf(name).remove();
}
