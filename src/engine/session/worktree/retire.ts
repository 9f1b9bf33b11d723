import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { branchTip, deleteBranch, setBranch } from "../../../host/git/refs.ts";
import { endMarked } from "../../../host/processes/index.ts";
import { messageOf } from "../../../host/refusal.ts";
import { branchOf, sideRef } from "../../model/branches.ts";
import { phaseOf, taskOf } from "../../model/workflow.ts";
import { MARK, type Runtime } from "../runtime.ts";
import { keepAbandoned, reclaimStash } from "./abandoned.ts";
import { discardPrepared } from "./ahead.ts";
import { findIgnoredWork, type IgnoredWork, keepBulkyFiles, keepSmallFiles } from "./ignored.ts";
import { commitUnfinished } from "./save.ts";
import { tearDown } from "./set-up.ts";
import { bundleSubmodules, unsavedSubmodules } from "./submodules.ts";
import { markerOf, mendWorktree, recoverBranch, type TaskWorktree } from "./task-worktree.ts";

/**
 * The ignored files that the agent wrote. Given the worktrees in which the gate has run, it first learns from those
 * which of them a build makes.
 */
export async function ignoredWorkIn(
  { store }: Pick<Runtime, "store">,
  worktree: TaskWorktree,
  gated: readonly string[] = [],
): Promise<IgnoredWork> {
  const path = store.localPath("built.json");
  const built = new Set(readJsonIfWhole<string[]>(path));
  const found = await findIgnoredWork({ ...worktree, built });
  const isBuilt = (file: string): boolean =>
    !worktree.copied.includes(file) && gated.some((folder) => existsSync(join(folder, file)));
  const learned = [...found.small, ...found.bulky].filter(isBuilt);
  if (learned.length === 0) return found;
  writeJson(path, [...built, ...learned], { durable: true });
  return { small: found.small.filter((file) => !isBuilt(file)), bulky: found.bulky.filter((file) => !isBuilt(file)) };
}

/** Puts all that the agent made on a ref or in a folder, and notes where, for whatever is not on its branch. */
export async function saveWork(
  runtime: Pick<Runtime, "store" | "git" | "checkoutOf">,
  session: string,
  worktree: TaskWorktree,
): Promise<void> {
  const record = runtime.store.read();
  const { base = record.base, state, merge } = taskOf(record, session);
  const { git, leaveOut } = worktree;
  const branch = branchOf(record, session);
  const [saved, ignored] = await Promise.all([
    commitUnfinished(git, branch, leaveOut),
    ignoredWorkIn(runtime, worktree),
  ]);
  const [submodules, ...kept] = await Promise.all([
    unsavedSubmodules(git, saved, base),
    keepAbandoned(git, branch, saved, { repo: runtime.git, ref: sideRef(record, session, "abandoned") }),
    keepSmallFiles(git, ignored.small, { repo: runtime.git, ref: sideRef(record, session, "ignored") }),
  ]);
  await setBranch(runtime.git, branch, saved);
  const taken = await reclaimStash(git, worktree.stash, base, saved);
  if (submodules.length > 0 && !runtime.checkoutOf(session).isConfined)
    throw new Error(`the submodule ${submodules.join(", ")} has unsaved work`);
  const bundles = (await bundleSubmodules(git, submodules, `${git.folder}.bundles`)).map(
    (file) => `Its work in a submodule is kept in a bundle. In your own copy, run: git fetch ${file} cosaw-saved`,
  );

  const isExtra = phaseOf(record, session) ? state.is === "merged" && saved !== merge?.work : saved !== base;
  const extra = isExtra ? `Changes that it made and that are not merged are on ${branch}.` : undefined;
  const borrowed =
    taken.length > 0 && `Its work holds changes from your stash (${taken[0]?.label}), which still has them.`;
  const sentences = [extra, borrowed, ...kept, keepBulkyFiles(git.folder, ignored.bulky), ...bundles].filter(Boolean);
  runtime.store.note(session, { kept: sentences.join(" ") || undefined, unsaved: undefined });
}

/** Saves the worktree's work, then removes it. Returns why not, if that would lose something. */
export async function retireWorktree(runtime: Runtime, session: string): Promise<string | undefined> {
  const { store, git } = runtime;
  const record = store.read();
  const { base = record.base, role } = taskOf(record, session);
  const path = runtime.worktreeOf(session);
  const branch = branchOf(record, session);
  const reopened = sideRef(record, session, "reopened");
  await discardPrepared(runtime, session);
  let open: TaskWorktree | undefined;
  try {
    open = await mendWorktree(runtime, session);
    // A reviewer's checkout is there to be thrown away.
    if (open && role !== "reviewer") await saveWork(runtime, session, open);
    else await recoverBranch(runtime, session);
  } catch (error) {
    const why = `Its worktree was kept, at ${path}, because ${messageOf(error)}. Save that, then run: cosaw-mcp gc`;
    store.note(session, { kept: why, unsaved: true });
    return why;
  }
  if (open) {
    await tearDown(runtime, session);
    await endMarked(MARK, runtime.markOf(session));
  }
  rmSync(markerOf(runtime, session), { force: true });
  await runtime.checkoutOf(session).remove();
  await git.attempt(["update-ref", "-d", reopened]);
  // The main session's branch exists only to catch stray edits.
  const isSpent = role === "reviewer" || (role === "main" && (await branchTip(git, branch)) === base);
  if (isSpent) await deleteBranch(git, branch);
  return undefined;
}
