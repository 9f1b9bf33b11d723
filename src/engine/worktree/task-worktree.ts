import { existsSync, lstatSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { listFolder, readJson, writeJson } from "../../host/files.ts";
import { type Git, WITHOUT_HOOKS } from "../../host/git/git.ts";
import { branchTip, deleteBranch, requireBranchTip, setBranch } from "../../host/git/refs.ts";
import { addWorktree, removeWorktree } from "../../host/git/worktrees.ts";
import { endMarked } from "../../host/processes/index.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import { MARK, type Runtime } from "../runtime.ts";
import { branchOf, integrationBranch, phaseOf, taskOf } from "../store/record.ts";
import { checkoutLimits, copyPersonalFiles, runIn, submoduleCommands, tearDown } from "./furnish.ts";
import { commitUnfinished, reopenUnfinished, unsavedSubmodules } from "./save.ts";
import { claimSlot } from "./slots.ts";

/** Written once a worktree is complete. Without it, whatever is there is half-made and holds nobody's work. */
interface Furnished {
  copied: string[];
  /** The files that setup made and git does not ignore, with their modification times. */
  made: Record<string, number | undefined>;
}

export interface TaskWorktree {
  git: Git;
  /** What was put there for the agent, and is no part of its work. */
  furnishings: string[];
}

function modifiedAt(worktree: string, file: string): number | undefined {
  return lstatSync(join(worktree, file), { throwIfNoEntry: false })?.mtimeMs;
}

function asWorktree(git: Git, { copied, made }: Furnished): TaskWorktree {
  const untouched = Object.keys(made).filter((file) => made[file] === modifiedAt(git.folder, file));
  return { git, furnishings: [...copied, ...untouched] };
}

function untrackedFiles(git: Git): Promise<string[]> {
  return git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
}

async function setUp(runtime: Runtime, session: string, signal?: AbortSignal): Promise<Furnished["made"]> {
  const git = runtime.git.in(runtime.worktreeOf(session));
  const { setup, timeouts } = runtime.store.read().config;
  const commands = [...submoduleCommands(git.folder), ...setup];
  if (commands.length === 0) return {};
  const before = new Set(await untrackedFiles(git));
  const result = await runIn(runtime, {
    name: session,
    purpose: "setup",
    commands,
    timeoutSeconds: timeouts.setup,
    signal,
  });
  const lastLines = result.tail.split("\n").filter(Boolean).slice(-4).join(" ").slice(-600);
  if (!result.ok) throw new Refusal("unavailable", `Setup failed in the new worktree: ${lastLines}`);
  const made = (await untrackedFiles(git)).filter((file) => !before.has(file));
  return Object.fromEntries(made.map((file) => [file, modifiedAt(git.folder, file)]));
}

function markerOf(runtime: Runtime, session: string): string {
  return runtime.store.localPath("worktrees", `${session}.json`);
}

/** The worktree, if it is there and whole. */
export function openWorktree(runtime: Runtime, session: string): TaskWorktree | undefined {
  const path = runtime.worktreeOf(session);
  const furnished = readJson<Furnished>(markerOf(runtime, session));
  return furnished && existsSync(join(path, ".git")) ? asWorktree(runtime.git.in(path), furnished) : undefined;
}

/** An agent or its tools may have deleted the link to the repo. The work is still there, and must not be taken for litter. */
async function mendWorktree(runtime: Runtime, session: string): Promise<TaskWorktree | undefined> {
  const path = runtime.worktreeOf(session);
  const open = openWorktree(runtime, session);
  if (open || !existsSync(markerOf(runtime, session)) || listFolder(path).length === 0) return open;
  await runtime.git.attempt(["worktree", "repair"]);
  const mended = openWorktree(runtime, session);
  if (!mended) throw new Error(`${path} has lost its .git file, and git could not repair it`);
  return mended;
}

/** Leaves conflict markers for the agent, if there is a conflict. */
export async function beginMerge(worktree: Git, commit: string): Promise<void> {
  await worktree.attempt([...WITHOUT_HOOKS, "merge", "--no-commit", "--no-ff", "--no-autostash", commit]);
}

async function checkOut(runtime: Runtime, session: string, signal?: AbortSignal): Promise<void> {
  const { store, git } = runtime;
  const record = store.read();
  const path = runtime.worktreeOf(session);
  const branch = branchOf(record, session);
  const { base: chosen, saved } = taskOf(record, session);
  const [existing, base] = await Promise.all([
    branchTip(git, branch),
    chosen ?? requireBranchTip(git, integrationBranch(record.id)),
  ]);
  store.updateTask(session, (task) => {
    task.base = base;
  });
  // Git still has the old one on its books if the folder was deleted, or if making it was interrupted.
  if (existing || listFolder(path).length > 0) await removeWorktree(git, path);
  claimSlot(store.repo.home, path, phaseOf(record, session) !== undefined);
  await addWorktree(
    git,
    path,
    { branch, createAt: existing ? undefined : (saved ?? base) },
    checkoutLimits(runtime, session, signal),
  );
  if (existing || saved) await reopenUnfinished(git.in(path));
  const target = phaseOf(record, session)?.repairs;
  if (target) await beginMerge(git.in(path), target);
}

/** Makes the session's worktree unless it is there, from its branch if it has one. */
export async function ensureWorktree(runtime: Runtime, session: string, signal?: AbortSignal): Promise<TaskWorktree> {
  const open = await mendWorktree(runtime, session);
  if (open) return open;
  const path = runtime.worktreeOf(session);
  rmSync(markerOf(runtime, session), { force: true });
  if (listFolder(path).length > 0) await endMarked(MARK, runtime.markOf(session));
  await checkOut(runtime, session, signal);
  const furnished: Furnished = {
    copied: await copyPersonalFiles(runtime, path),
    made: await setUp(runtime, session, signal),
  };
  writeJson(markerOf(runtime, session), furnished, { durable: true });
  return asWorktree(runtime.git.in(path), furnished);
}

/** Only once all of the task's processes have ended, so that the lock can be nobody's. */
export async function clearStaleLock(worktree: Git): Promise<void> {
  rmSync(resolve(worktree.folder, await worktree.run(["rev-parse", "--git-path", "index.lock"])), {
    force: true,
  });
}

/** Saves the worktree's work on its branch, then removes it. Returns why not, if that would lose something. */
export async function retireWorktree(runtime: Runtime, session: string): Promise<string | undefined> {
  const record = runtime.store.read();
  const { base = record.base } = taskOf(record, session);
  const path = runtime.worktreeOf(session);
  const branch = branchOf(record, session);
  const open = await mendWorktree(runtime, session);
  if (open) {
    try {
      const saved = await commitUnfinished(open.git, branch, open.furnishings);
      const unsaved = await unsavedSubmodules(open.git, saved, base);
      await setBranch(runtime.git, branch, saved);
      if (unsaved.length > 0) throw new Error(`the submodule ${unsaved.join(", ")} has unsaved work`);
    } catch (error) {
      return `Its worktree was kept, at ${path}, because ${messageOf(error)}. Save that, then run: cosaw-mcp gc`;
    }
    await tearDown(runtime, session);
    await endMarked(MARK, runtime.markOf(session));
  }
  rmSync(markerOf(runtime, session), { force: true });
  await removeWorktree(runtime.git, path);
  // The main session's branch exists only to catch stray edits.
  if (!phaseOf(record, session) && (await branchTip(runtime.git, branch)) === base) {
    await deleteBranch(runtime.git, branch);
  }
  return undefined;
}
