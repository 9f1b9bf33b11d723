import { acquireLock } from "../../host/flock.ts";
import { commitTree } from "../../host/git/commits.ts";
import { branchTip, requireBranchTip, setBranch } from "../../host/git/refs.ts";
import type { Runtime } from "../runtime.ts";
import { branchOf, checkpointBranch, integrationBranch, type WorkflowRecord } from "../store/record.ts";
import { commitUnfinished } from "../worktree/save.ts";
import { openWorktree } from "../worktree/task-worktree.ts";
import { treeWithSnapshot } from "./snapshot.ts";

async function unfinishedWork(runtime: Runtime, record: WorkflowRecord, session: string): Promise<string | undefined> {
  const branch = branchOf(record, session);
  const open = openWorktree(runtime, session);
  // The worktree may be closing just now, in which case its work is on its branch.
  const live = open && (await commitUnfinished(open.git, branch, open.furnishings).catch(() => undefined));
  return live ?? branchTip(runtime.git, branch);
}

/**
 * Commits the record on the checkpoint branch, with the integration branch as its first parent and each task's
 * unfinished work as another, so that pushing this one branch carries everything. No agent's branch or index moves.
 */
export async function writeCheckpoint(runtime: Runtime, given?: WorkflowRecord): Promise<string> {
  const { store, git } = runtime;
  using _lock = await acquireLock(store.localPath("checkpoint.lock"));
  // The record before the branch: then it never claims a merge that the branch lacks.
  const record = structuredClone(given ?? store.read());
  const integration = await requireBranchTip(git, integrationBranch(store.id));
  const unmerged = record.phases.flatMap(({ task }) => (task && task.stage !== "merged" ? [task] : []));
  for (const task of unmerged) task.saved = (await unfinishedWork(runtime, record, task.session)) ?? task.saved;

  const previous = await branchTip(git, checkpointBranch(store.id));
  const commit = await commitTree(git, {
    tree: await treeWithSnapshot(runtime, integration, record),
    parents: [integration, previous, ...unmerged.map(({ saved }) => saved)].filter((parent) => parent !== undefined),
    message: `Checkpoint workflow ${store.id}`,
  });
  await setBranch(git, checkpointBranch(store.id), commit);
  store.log({ type: "checkpoint", detail: commit });
  return commit;
}
