import { acquireLock } from "../../../host/flock.ts";
import { commitTree } from "../../../host/git/commits.ts";
import { branchTip, requireBranchTip, setBranch } from "../../../host/git/refs.ts";
import { treeWithFilesOf } from "../../../host/git/trees.ts";
import { branchOf, checkpointBranch, integrationBranch } from "../../model/branches.ts";
import { transition } from "../../model/transition.ts";
import type { WorkflowRecord } from "../../model/workflow.ts";
import { listed } from "../../session/prompts/send-backs.ts";
import type { Runtime } from "../../session/runtime.ts";
import { commitUnfinished, SAVED_MESSAGE } from "../../session/worktree/save.ts";
import { openWorktree } from "../../session/worktree/task-worktree.ts";
import { LeakFinder } from "./leaks.ts";
import { treeWithSnapshot } from "./snapshot.ts";

async function unfinishedWork(runtime: Runtime, record: WorkflowRecord, session: string): Promise<string | undefined> {
  const branch = branchOf(record, session);
  const open = openWorktree(runtime, session);
  // The worktree may be closing just now, in which case its work is on its branch.
  const live = open && (await commitUnfinished(open.git, branch, open.leaveOut).catch(() => undefined));
  return live ?? branchTip(runtime.git, branch);
}

/** A checkpoint is made to be pushed. Work with something private in it goes as one commit, without those files. */
async function fitToPush(runtime: Runtime, session: string, work: string, known: string[]): Promise<string> {
  const { git, store } = runtime;
  const finder = await LeakFinder.open(runtime, known);
  if (!(await finder.inHistory(work))) return work;
  const start = await git.run(["merge-base", work, ...known]);
  const files = [...new Set((await finder.inTree(start, work)).map(({ file }) => file))];
  if (files.length > 0) {
    store.log({
      type: "withheld",
      session,
      detail: `The checkpoint lacks ${listed(files)}, for the private values there.`,
    });
  }
  return commitTree(git, {
    tree: await treeWithFilesOf(git, work, start, files),
    parents: [start],
    message: SAVED_MESSAGE,
  });
}

/**
 * Commits the record on the checkpoint branch, with the integration branch as its first parent and each task's
 * unfinished work as another, so that pushing this one branch carries everything. No agent's branch or index moves.
 */
export async function writeCheckpoint(runtime: Runtime, given?: WorkflowRecord): Promise<string> {
  const { store, git } = runtime;
  using _lock = await acquireLock(store.localPath("checkpoint.lock"));
  // The record before the branch: then it never claims a merge that the branch lacks.
  let record = given ?? store.read();
  const integration = await requireBranchTip(git, integrationBranch(store.id));
  const unmerged = record.phases.flatMap(({ task }) => (task && task.state.is !== "merged" ? [task] : []));
  const targets = record.phases.flatMap(({ repairs }) => repairs ?? []);
  const unfinished: string[] = [];
  for (const { session, base = integration, saved: before } of unmerged) {
    const work = await unfinishedWork(runtime, record, session);
    const saved = work ? await fitToPush(runtime, session, work, [integration, base, ...targets]) : before;
    if (saved) unfinished.push(saved);
    record = transition(record, { type: "task_noted", session, facts: { saved } }, record.updated_at);
  }

  const previous = await branchTip(git, checkpointBranch(store.id));
  const commit = await commitTree(git, {
    tree: await treeWithSnapshot(runtime, integration, record),
    parents: [integration, previous, ...unfinished].filter((parent) => parent !== undefined),
    message: `Checkpoint workflow ${store.id}`,
  });
  await setBranch(git, checkpointBranch(store.id), commit);
  store.log({ type: "checkpoint", detail: commit });
  return commit;
}
