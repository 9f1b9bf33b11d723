import { changedFiles } from "../../host/git/commits.ts";
import type { Git } from "../../host/git/git.ts";
import { currentBranch, resolveCommit, setBranch } from "../../host/git/refs.ts";
import { unstage } from "../../host/git/trees.ts";
import { amend } from "../amend.ts";
import { INSTRUCTIONS } from "../prompts/instructions.ts";
import type { Runtime } from "../runtime.ts";
import { branchOf, type TaskRecord } from "../store/record.ts";
import { environmentIn } from "../worktree/furnish.ts";
import { commitUnfinished, reopenUnfinished } from "../worktree/save.ts";
import type { TaskWorktree } from "../worktree/task-worktree.ts";
import { checkForPrompt, commitLimits } from "./commit.ts";

const OUTPUT_TAIL = 6000;

/** Why work goes back to its agent. */
export interface Setback {
  /** For people. */
  reason: string;
  instruction: string;
  output?: string;
}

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
  return ((await git.ask(markers)) ?? "").split("\0").filter(Boolean);
}

/** Repos that were made inside the worktree, as some scaffolders do. Git would commit a dead link in place of their files. */
async function nestedRepos(git: Git, onto: string): Promise<string[]> {
  const added = await git.fields(["diff", "--cached", "--raw", "--no-renames", "--diff-filter=A", "-z", onto]);
  const links = added.filter((_, index) => index % 2 === 1 && added[index - 1]?.startsWith(":000000 160000"));
  if (links.length === 0) return [];
  const declared = await git.ask(["config", "--file=.gitmodules", "-z", "--get-regexp", "\\.path$"]);
  return links.filter((path) => !declared?.includes(`\n${path}\0`));
}

/** A file under .cosaw/ is the task's own change only if it matches none of the commits that the task builds on. */
async function recordChanges({ task, worktree, onto, repairs }: Deliverable, tree: string): Promise<string[]> {
  let files: string[] | undefined;
  for (const commit of new Set([task.base, onto, repairs].filter((each) => each !== undefined))) {
    const differing = await changedFiles(worktree.git, commit, tree, "--", ".cosaw");
    files = files?.filter((file) => differing.includes(file)) ?? differing;
    if (files.length === 0) break;
  }
  return files ?? [];
}

async function commitWithHooks(
  runtime: Runtime,
  deliverable: Deliverable,
  signal?: AbortSignal,
): Promise<Setback | undefined> {
  const { task, worktree } = deliverable;
  const limits = commitLimits(runtime, signal);
  const env = { ...environmentIn(runtime, task.session), ...limits.env };
  const commit = ["commit", "--quiet", "--cleanup=whitespace", "--file=-"];
  const result = await worktree.git.attempt(commit, { ...limits, env, input: await deliverable.message() });
  if (result.code === 0) return undefined;
  try {
    checkForPrompt(result);
  } catch (error) {
    const branch = branchOf(runtime.store.read(), task.session);
    await setBranch(runtime.git, branch, await commitUnfinished(worktree.git, branch, worktree.furnishings));
    await worktree.git.attempt(["reset", "--quiet"]);
    throw error;
  }
  const output = Bun.stripANSI(result.stdout + result.stderr)
    .trim()
    .slice(-OUTPUT_TAIL);
  return { reason: "A commit hook rejected its work.", instruction: INSTRUCTIONS.rejectedCommit(), output };
}

/** Commits what the agent left, as a person would: through the repo's hooks, and signed if it signs. */
export async function commitDeliverable(
  runtime: Runtime,
  deliverable: Deliverable,
  signal?: AbortSignal,
): Promise<string | Setback> {
  const { task, worktree } = deliverable;
  const { git, furnishings } = worktree;
  // An agent may have switched to a branch of the user's, even the target. Nothing is ever committed there.
  const isOnOwnBranch = (await currentBranch(git)) === branchOf(runtime.store.read(), task.session);
  if (!isOnOwnBranch) await git.run(["update-ref", "--no-deref", "HEAD", "HEAD"]);
  await reopenUnfinished(git);
  // Staging marks a conflict as resolved, so those of a merge that the agent began are noted first.
  const unmerged = await git.fields(["diff", "--name-only", "--diff-filter=U", "-z"]);
  const conflicts = [...new Set([...(task.conflicts ?? []), ...unmerged])];
  if (unmerged.length > 0) runtime.store.updateTask(task.session, (stored) => amend(stored, { conflicts }));
  await git.run(["add", "--all"]);
  await unstage(git, furnishings);
  const [tree, headTree, merging, marked] = await Promise.all([
    git.run(["write-tree"]),
    git.run(["rev-parse", "HEAD^{tree}"]),
    resolveCommit(git, "MERGE_HEAD"),
    unresolved(git, conflicts),
  ]);
  if (marked.length > 0) {
    return {
      reason: `It left a conflict in ${marked.join(", ")}.`,
      instruction: INSTRUCTIONS.unresolved(marked),
    };
  }
  const [touched, nested] = await Promise.all([recordChanges(deliverable, tree), nestedRepos(git, deliverable.onto)]);
  if (nested.length > 0) {
    return {
      reason: `It left a git repository in ${nested.join(", ")}.`,
      instruction: INSTRUCTIONS.nestedRepo(nested),
    };
  }
  if (touched.length > 0) {
    const instruction = INSTRUCTIONS.touchedRecord(touched, task.base ?? deliverable.onto);
    return { reason: `It changed ${touched.join(", ")}, under .cosaw/.`, instruction };
  }
  const rejection = tree !== headTree || merging ? await commitWithHooks(runtime, deliverable, signal) : undefined;
  return rejection ?? git.run(["rev-parse", "HEAD"]);
}
