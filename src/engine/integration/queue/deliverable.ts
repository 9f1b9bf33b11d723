import { readlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { unlessMissing } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import { changedFiles } from "../../../host/git/commits.ts";
import { type Git, GitError } from "../../../host/git/git.ts";
import { currentBranch, isAncestor, readRef, setBranch } from "../../../host/git/refs.ts";
import { identicalFiles, stageEverything, stageFrom } from "../../../host/git/trees.ts";
import { leadsInto } from "../../../host/path-mentions.ts";
import { isWithin } from "../../../host/paths.ts";
import { withSandboxHint } from "../../contract/sandbox.ts";
import { branchOf, sideRef } from "../../model/branches.ts";
import type { TaskRecord } from "../../model/task.ts";
import { INSTRUCTIONS } from "../../session/prompts/instructions.ts";
import { listed, SEND_BACKS } from "../../session/prompts/send-backs.ts";
import type { Runtime } from "../../session/runtime.ts";
import { commitUnfinished, reopenUnfinished, savedHead } from "../../session/worktree/save.ts";
import { copyFromCheckout, environmentIn, generatedHooks } from "../../session/worktree/set-up.ts";
import type { TaskWorktree } from "../../session/worktree/task-worktree.ts";
import { LeakFinder } from "../portable/leaks.ts";
import { checkForPrompt, commitLimits } from "./commit.ts";
import { abandonedWork, borrowedStash, misplacedHead, type Setback } from "./left-out.ts";

const OUTPUT_TAIL = 6000;

export interface Deliverable {
  task: TaskRecord;
  worktree: TaskWorktree;
  /** The integration branch's tip. */
  onto: string;
  /** For a repair: the target, whose changes are not the task's own. */
  repairs?: string;
  message(): Promise<string>;
}

async function unresolved(git: Git, files: readonly string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const markers = ["--literal-pathspecs", "grep", "--cached", "-l", "-z", "-E", "^(<{7}|>{7}) ", "--", ...files];
  const result = await git.attempt(markers);
  if (result.code > 1) throw new GitError(markers, result);
  return result.stdout.split("\0").filter(Boolean);
}

/** The staged paths that have become a symbolic link (120000), or a link to a repo (160000). */
async function newLinks(git: Git, onto: string, mode: "120000" | "160000"): Promise<string[]> {
  const fields = await git.fields(["diff", "--cached", "--raw", "--no-renames", "--diff-filter=ATM", "-z", onto]);
  return fields.filter((_, index) => index % 2 === 1 && fields[index - 1]?.split(" ")[1] === mode);
}

/** Repos that were made inside the worktree, as some scaffolders do. Git would commit a dead link in place of their files. */
async function nestedRepos(git: Git, onto: string): Promise<string[]> {
  const links = await newLinks(git, onto, "160000");
  if (links.length === 0) return [];
  const known = await git.fields(["--literal-pathspecs", "ls-tree", "-z", "--name-only", onto, "--", ...links]);
  const declared = await git.ask(["config", "--file=.gitmodules", "-z", "--get-regexp", "\\.path$"]);
  return links.filter((path) => !known.includes(path) && !declared?.includes(`\n${path}\0`));
}

/** Through these, a gate would pass on files that no clone has. */
async function outwardLinks({ store, env }: Runtime, git: Git, onto: string): Promise<string[]> {
  const ownFolders = [store.repo.root, dirname(git.folder), homeFolder(env)];
  return (await newLinks(git, onto, "120000")).filter((link) => {
    const target = unlessMissing(() => readlinkSync(join(git.folder, link))) ?? "";
    if (isAbsolute(target)) return ownFolders.some((folder) => leadsInto(folder, target));
    return !isWithin(git.folder, join(git.folder, dirname(link), target));
  });
}

function startingPoints({ task, onto, repairs }: Deliverable): string[] {
  return [...new Set([task.base, onto, repairs].filter((each) => each !== undefined))];
}

/** A file under .cosaw/ is the task's own change only if it matches none of the commits that the task builds on. */
async function recordChanges(deliverable: Deliverable, tree: string): Promise<string[]> {
  let files: string[] | undefined;
  for (const commit of startingPoints(deliverable)) {
    const differing = await changedFiles(deliverable.worktree.git, commit, tree, "--", ".cosaw");
    files = files?.filter((file) => differing.includes(file)) ?? differing;
    if (files.length === 0) break;
  }
  return files ?? [];
}

/** Stages the work, and returns its tree. */
async function stage({ git, leaveOut }: TaskWorktree): Promise<string> {
  await stageEverything(git, leaveOut);
  // An earlier record may be stored without a filter, such as LFS, that the repo's attributes ask for.
  const records = await git.fields(["diff", "--cached", "--name-only", "-z", "HEAD", "--", ".cosaw"]);
  await stageFrom(git, "HEAD", await identicalFiles(git, "HEAD", records));
  return git.share(await git.run(["write-tree"]));
}

/** The files that may hold conflict markers. Staging marks a conflict as resolved, so they are noted first. */
async function noteConflicts({ store }: Runtime, { task, worktree: { git } }: Deliverable): Promise<string[]> {
  const [unmerged, saved] = await Promise.all([
    git.fields(["diff", "--name-only", "--diff-filter=U", "-z"]),
    savedHead(git),
  ]);
  const inSavedMerge = saved ? await changedFiles(git, `${saved.commit}^`, saved.commit, "-G^(<{7}|>{7}) ") : [];
  const conflicts = [...new Set([...(task.conflicts ?? []), ...unmerged, ...inSavedMerge])];
  if (conflicts.length > 0) store.note(task.session, { conflicts });
  return conflicts;
}

async function faultIn(
  runtime: Runtime,
  deliverable: Deliverable,
  tree: string,
  conflicts: string[],
  finder: LeakFinder,
): Promise<Setback | undefined> {
  const { task, worktree, onto } = deliverable;
  const [marked, nested, outward, touched, leaks] = await Promise.all([
    unresolved(worktree.git, conflicts),
    nestedRepos(worktree.git, onto),
    outwardLinks(runtime, worktree.git, task.base ?? onto),
    recordChanges(deliverable, tree),
    finder.inTree(task.base ?? onto, tree),
  ]);
  if (marked.length > 0) {
    return { reason: `It left a conflict in ${marked.join(", ")}.`, instruction: INSTRUCTIONS.unresolved(marked) };
  }
  if (nested.length > 0) {
    return {
      reason: `It left a git repository in ${nested.join(", ")}.`,
      instruction: INSTRUCTIONS.nestedRepo(nested),
    };
  }
  if (outward.length > 0) {
    return {
      reason: `It added links that lead out of the repo: ${listed(outward)}.`,
      instruction: SEND_BACKS.outwardLinks(outward),
    };
  }
  if (touched.length > 0) {
    const instruction = INSTRUCTIONS.touchedRecord(touched, task.base ?? onto);
    return { reason: `It changed ${touched.join(", ")}, under .cosaw/.`, instruction };
  }
  if (leaks.length === 0) return undefined;
  const findings = [...new Set(leaks.map(({ file, what }) => `${file} ${what}`))];
  return {
    reason: `Its work is not fit to commit: ${listed(findings)}. A value that the target already holds is let through.`,
    instruction: SEND_BACKS.privateValues(findings),
  };
}

/** Turns the agent's own commits back into staged changes, so that what they once held never lands. */
async function flatten({ task, worktree: { git }, onto, repairs }: Deliverable, holder: string): Promise<void> {
  const shared = await git.run(["merge-base", "HEAD", onto]);
  const start = task.base && !(await isAncestor(git, task.base, shared)) ? task.base : shared;
  if (repairs) await git.run(["update-ref", "MERGE_HEAD", repairs]);
  await git.run(["update-ref", holder, "HEAD"]);
  await git.run(["update-ref", "-m", "cosaw: drop commits that hold private values", "HEAD", start]);
}

async function commitWithHooks(
  runtime: Runtime,
  deliverable: Deliverable,
  signal?: AbortSignal,
): Promise<Setback | undefined> {
  const { task, worktree } = deliverable;
  const limits = commitLimits(runtime, signal);
  const git = runtime.checkoutOf(task.session).gitWithHooks(environmentIn(runtime, task.session));
  // The agent may have cleaned them away.
  copyFromCheckout(runtime, worktree.git.folder, await generatedHooks(runtime.git));
  const commit = ["commit", "--quiet", "--cleanup=whitespace", "--file=-"];
  const result = await git.attempt(commit, { ...limits, input: await deliverable.message() });
  if (result.code === 0) return undefined;
  try {
    checkForPrompt(result);
  } catch (error) {
    const branch = branchOf(runtime.store.read(), task.session);
    await setBranch(runtime.git, branch, await commitUnfinished(worktree.git, branch, worktree.leaveOut));
    await worktree.git.attempt(["reset", "--quiet"]);
    throw error;
  }
  const output = Bun.stripANSI(result.stdout + result.stderr)
    .trim()
    .slice(-OUTPUT_TAIL);
  const reason = withSandboxHint("A commit hook rejected its work.", runtime.store.read().config);
  return { reason, instruction: INSTRUCTIONS.rejectedCommit(), output };
}

/** Commits what the agent left, as a person would: through the repo's hooks, and signed if it signs. */
export async function commitDeliverable(
  runtime: Runtime,
  deliverable: Deliverable,
  signal?: AbortSignal,
): Promise<string | Setback> {
  const { task, worktree } = deliverable;
  const { git } = worktree;
  const record = runtime.store.read();
  const branch = branchOf(record, task.session);
  const holder = sideRef(record, task.session, "reopened");
  const [misplaced, checkedOut, conflicts, finder] = await Promise.all([
    misplacedHead(git, branch),
    currentBranch(git),
    noteConflicts(runtime, deliverable),
    LeakFinder.open(runtime, startingPoints(deliverable)),
  ]);
  if (misplaced) return misplaced;
  // An agent may have switched to a branch of the user's, even the target. Nothing is ever committed there.
  if (checkedOut !== branch) {
    await git.run(["update-ref", "-m", "cosaw: catch up with HEAD", `refs/heads/${branch}`, "HEAD"]);
    await git.run(["symbolic-ref", "-m", "cosaw: return to the task's branch", "HEAD", `refs/heads/${branch}`]);
  }
  await reopenUnfinished(git, holder);
  const tree = await stage(worktree);
  const [fault, hasLeaked] = await Promise.all([
    faultIn(runtime, deliverable, tree, conflicts, finder),
    git.run(["rev-parse", "HEAD"]).then(async (head) => finder.inHistory(await git.share(head))),
  ]);
  if (fault) return fault;
  if (hasLeaked) await flatten(deliverable, holder);

  const [headTree, merging] = await Promise.all([git.run(["rev-parse", "HEAD^{tree}"]), readRef(git, "MERGE_HEAD")]);
  const rejection = tree !== headTree || merging ? await commitWithHooks(runtime, deliverable, signal) : undefined;
  if (rejection) return rejection;
  const work = await git.share(await git.run(["rev-parse", "HEAD"]));
  // A sandboxed checkout's branch is its own copy.
  if (record.config.sandbox) await setBranch(runtime.git, branch, work);
  const { warned = [], base = deliverable.onto } = task;
  return (
    (await abandonedWork(git, branch, work, warned)) ?? (await borrowedStash(worktree, base, work, warned)) ?? work
  );
}
