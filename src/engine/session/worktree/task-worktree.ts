import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { type Git, GitError, WITHOUT_HOOKS } from "../../../host/git/git.ts";
import { branchTip, isAncestor, readRef, requireBranchTip, setBranch } from "../../../host/git/refs.ts";
import { type LeaveOut, restoreFiles, unpackTree } from "../../../host/git/trees.ts";
import type { LoggedResult } from "../../../host/logged-command.ts";
import { endMarked } from "../../../host/processes/index.ts";
import { Refusal } from "../../../host/refusal.ts";
import { withSandboxHint } from "../../contract/sandbox.ts";
import { branchOf, integrationBranch, sideRef } from "../../model/branches.ts";
import { phaseOf, taskOf } from "../../model/workflow.ts";
import { ENGINE } from "../../store/bus.ts";
import { claimSlot } from "../../store/slots.ts";
import { SEND_BACKS } from "../prompts/send-backs.ts";
import { MARK, type Runtime } from "../runtime.ts";
import type { Stray } from "./abandoned.ts";
import { keepAbandoned, listStash } from "./abandoned.ts";
import { takePrepared } from "./ahead.ts";
import { type Furnishings, filesToCopy, furnish, modifiedAt, type Stamps } from "./furnish.ts";
import { reopenUnfinished, restoreReopened } from "./save.ts";
import { checkoutLimits } from "./set-up.ts";

/** An agent pops from the top. */
const WATCHED_STASHES = 3;

/** Written once a worktree is complete. Without it, whatever is there is half-made and holds nobody's work. */
interface SetUpMarker extends Furnishings {
  /** The ignored files of an earlier agent on this task. */
  restored?: string[];
  /** The newest entries of the stash, which were not the agent's. */
  stash?: Stray[];
}

export interface TaskWorktree {
  git: Git;
  /** What was put there for the agent, and is no part of its work. */
  leaveOut: LeaveOut;
  /** The part of that which came from the main checkout. */
  copied: readonly string[];
  restored: readonly string[];
  stash: readonly Stray[];
  setUpAt: number;
}

export function markerOf(runtime: Pick<Runtime, "store">, session: string): string {
  return runtime.store.localPath("worktrees", `${session}.json`);
}

/** The worktree, if it is there and whole. */
export function openWorktree(
  runtime: Pick<Runtime, "store" | "checkoutOf" | "worktreeOf">,
  session: string,
): TaskWorktree | undefined {
  const path = runtime.worktreeOf(session);
  const marker = statSync(markerOf(runtime, session), { throwIfNoEntry: false });
  if (!marker || !existsSync(join(path, ".git"))) return undefined;
  // A marker that a power cut has emptied still says that the worktree was complete.
  const noted = readJsonIfWhole<SetUpMarker>(markerOf(runtime, session));
  const { copied = [], made = {}, changed = {}, restored = [], stash = [] } = noted ?? {};
  const untouched = (stamps: Stamps): string[] =>
    Object.keys(stamps).filter((file) => stamps[file] === modifiedAt(path, file));
  return {
    git: runtime.checkoutOf(session).git,
    leaveOut: { added: [...copied, ...untouched(made)], changed: untouched(changed) },
    copied,
    restored,
    stash,
    setUpAt: marker.mtimeMs,
  };
}

/** An agent or its tools may have deleted the link to the repo. The work is still there, and must not be taken for litter. */
export async function mendWorktree(runtime: Runtime, session: string): Promise<TaskWorktree | undefined> {
  const path = runtime.worktreeOf(session);
  const open = openWorktree(runtime, session);
  if (open || !existsSync(markerOf(runtime, session)) || listFolder(path).length === 0) return open;
  await runtime.checkoutOf(session).relink();
  const mended = openWorktree(runtime, session);
  if (!mended) throw new Error(`${path} has lost its .git file, and git could not repair it`);
  return mended;
}

/** Leaves conflict markers for the agent, if there is a conflict. */
export async function beginMerge(worktree: Git, commit: string): Promise<void> {
  const merge = [...WITHOUT_HOOKS, "merge", "--no-commit", "--no-ff", "--no-autostash", commit];
  const result = await worktree.attempt(merge);
  if (result.code !== 0 && !(await readRef(worktree, "MERGE_HEAD"))) throw new GitError(merge, result);
}

/** Git refuses to merge over a changed file, and these changes are only setup's. */
export function undoSetupEdits({ git, leaveOut }: TaskWorktree): Promise<void> {
  return restoreFiles(git, leaveOut.changed);
}

/** For a worktree that is gone: has refs hold all that was committed or stashed there. */
export async function recoverBranch(
  runtime: Pick<Runtime, "store" | "git" | "checkoutOf">,
  session: string,
): Promise<void> {
  const { git, store } = runtime;
  const record = store.read();
  const branch = branchOf(record, session);
  const { remains } = runtime.checkoutOf(session);
  await restoreReopened(remains ?? git, branch, sideRef(record, session, "reopened"));
  const own = remains && (await branchTip(remains, branch));
  if (!own) return;
  const [tip] = await Promise.all([branchTip(git, branch), remains.share(own)]);
  if (!tip || !(await isAncestor(git, own, tip))) await setBranch(git, branch, own);
  const kept = await keepAbandoned(remains, branch, own, { repo: git, ref: sideRef(record, session, "abandoned") });
  if (kept) store.note(session, { kept });
}

/** Returns whether the branch holds earlier work. */
async function checkOut(runtime: Runtime, session: string, signal?: AbortSignal): Promise<boolean> {
  const { store, git } = runtime;
  const record = store.read();
  const path = runtime.worktreeOf(session);
  const branch = branchOf(record, session);
  const { base: chosen, saved } = taskOf(record, session);
  if (chosen) await recoverBranch(runtime, session);
  const [existing, base] = await Promise.all([
    branchTip(git, branch),
    chosen ?? requireBranchTip(git, integrationBranch(record.id)),
  ]);
  store.note(session, { base });
  // Git still has the old one on its books if the folder was deleted, or if making it was interrupted.
  if (existing || listFolder(path).length > 0) await runtime.checkoutOf(session).remove();
  claimSlot(store.repo.home, path, true);
  const checkout = runtime.checkoutOf(session);
  await checkout.create(
    { branch, createAt: existing ? undefined : (saved ?? base) },
    checkoutLimits(runtime, session, signal),
  );
  const target = phaseOf(record, session)?.repairs;
  if (target) await beginMerge(checkout.git, target);
  return (existing ?? saved ?? base) !== base;
}

interface Made extends Furnishings {
  /** Its branch holds earlier work. */
  holdsWork?: boolean;
  failure?: LoggedResult;
}

async function make(runtime: Runtime, session: string, signal?: AbortSignal): Promise<Made> {
  const prepared = await takePrepared(runtime, session, signal);
  if (prepared) return prepared;
  if (listFolder(runtime.worktreeOf(session)).length > 0) await endMarked(MARK, runtime.markOf(session));
  const [holdsWork, files] = await Promise.all([checkOut(runtime, session, signal), filesToCopy(runtime.git)]);
  const { base = "HEAD" } = taskOf(runtime.store.read(), session);
  return { holdsWork, ...(await furnish(runtime, { session, base, files, signal })) };
}

async function restoreIgnored(runtime: Runtime, session: string): Promise<string[]> {
  const record = runtime.store.read();
  const kept = taskOf(record, session).kept && (await readRef(runtime.git, sideRef(record, session, "ignored")));
  return kept ? unpackTree(runtime.checkoutOf(session).git, kept) : [];
}

/** Makes the session's worktree unless it is there, from its branch if it has one. */
export async function ensureWorktree(runtime: Runtime, session: string, signal?: AbortSignal): Promise<TaskWorktree> {
  const open = await mendWorktree(runtime, session);
  if (open) return open;
  const { store, git, bus } = runtime;
  const path = runtime.worktreeOf(session);
  rmSync(markerOf(runtime, session), { force: true });
  const [{ holdsWork, failure, ...furnishings }, stash] = await Promise.all([
    make(runtime, session, signal),
    // A sandboxed checkout has a stash of its own.
    store.read().config.sandbox ? [] : listStash(git),
  ]);

  const record = store.read();
  const phase = phaseOf(record, session);
  // Where the task's own work may have broken setup, only an agent can mend it.
  if (failure && !(phase && (holdsWork || phase.repairs))) {
    const lastLines = failure.tail.split("\n").filter(Boolean).slice(-4).join(" ").slice(-600);
    throw new Refusal("unavailable", withSandboxHint(`Setup failed in the new worktree: ${lastLines}`, record.config));
  }
  if (failure) store.log({ type: "setup_failed", session });
  if (failure && taskOf(record, session).state.is !== "merging") {
    bus.send({ from: ENGINE, to: session, kind: "instruction", text: SEND_BACKS.setupFailed(), output: failure.tail });
  }
  const theirs = stash.filter(({ label }) => !label.includes(branchOf(record, session))).slice(0, WATCHED_STASHES);
  const noted: SetUpMarker = { ...furnishings, restored: await restoreIgnored(runtime, session), stash: theirs };
  writeJson(markerOf(runtime, session), noted, { durable: true });
  if (holdsWork && !failure)
    await reopenUnfinished(runtime.checkoutOf(session).git, sideRef(record, session, "reopened"));
  const made = openWorktree(runtime, session);
  if (!made) throw new Error(`${path} was removed as it was being set up`);
  return made;
}

/** Only once all of the task's processes have ended, so that the lock can be nobody's. */
export async function clearStaleLock(worktree: Git): Promise<void> {
  rmSync(await worktree.pathOf("index.lock"), { force: true });
}
