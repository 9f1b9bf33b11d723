import { acquireLock } from "../../../host/flock.ts";
import { commitTree } from "../../../host/git/commits.ts";
import { branchTip, requireBranchTip, setBranch } from "../../../host/git/refs.ts";
import { treeWithFilesOf } from "../../../host/git/trees.ts";
import { listed } from "../../session/prompts/send-backs.ts";
import type { Runtime } from "../../session/runtime.ts";
import { commitUnfinished, SAVED_MESSAGE } from "../../session/worktree/save.ts";
import { openWorktree } from "../../session/worktree/task-worktree.ts";
import { branchOf, checkpointBranch, integrationBranch, type WorkflowRecord } from "../../store/record.ts";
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
  const record = structuredClone(given ?? store.read());
  const integration = await requireBranchTip(git, integrationBranch(store.id));
  const unmerged = record.phases.flatMap(({ task }) => (task && task.stage !== "merged" ? [task] : []));
  const targets = record.phases.flatMap(({ repairs }) => repairs ?? []);
  for (const task of unmerged) {
    const work = await unfinishedWork(runtime, record, task.session);
    if (work)
      task.saved = await fitToPush(runtime, task.session, work, [integration, task.base ?? integration, ...targets]);
  }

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
