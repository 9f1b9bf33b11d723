import { Git } from "../../../host/git/git.ts";
import { branchTip, isAncestor, treeOfCommit } from "../../../host/git/refs.ts";
import { Refusal } from "../../../host/refusal.ts";
import { branchOf, integrationBranch } from "../../model/branches.ts";
import { isMerged } from "../../model/phases.ts";
import { endedAt, type TaskRecord } from "../../model/task.ts";
import { landingsOf, type PhaseRecord, statusOf, taskOf, type WorkflowRecord } from "../../model/workflow.ts";
import { type Engine, Runtime } from "../../session/runtime.ts";
import { commitUnfinished } from "../../session/worktree/save.ts";
import { openWorktree } from "../../session/worktree/task-worktree.ts";
import { localOwner } from "../../store/owner.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";

/** The two commits between which a workflow's, an iteration's or a task's changes lie. */
export interface Range {
  from: string;
  to: string;
}

function inMergeOrder(phases: readonly PhaseRecord[]): PhaseRecord[] {
  const mergedAt = ({ task }: PhaseRecord): string => (task && endedAt(task)) ?? "";
  const byTime = phases.filter(isMerged).sort((a, b) => mergedAt(a).localeCompare(mergedAt(b)));
  // A batch merges at one moment, each on top of the one before.
  return [...Map.groupBy(byTime, mergedAt).values()].flatMap((batch) => {
    const placeOf = (phase: PhaseRecord): number => {
      const { from, to } = phase.task?.merge ?? {};
      const below = from !== to && batch.find(({ task }) => task?.merge?.to === from && task?.merge?.from !== from);
      return below ? placeOf(below) + 1 : 0;
    };
    return batch.toSorted((a, b) => placeOf(a) - placeOf(b));
  });
}

export interface Stretch extends Range {
  /** The target's commits that repairs brought in, which are not the iteration's. */
  repaired: string[];
}

/** An iteration's merges, split wherever something else was put on its branch between two of them. */
export function stretchesOf(record: WorkflowRecord, iteration: number): Stretch[] {
  const stretches: Stretch[] = [];
  for (const { task, repairs } of inMergeOrder(record.phases.filter((phase) => phase.iteration === iteration))) {
    if (!task?.merge) continue;
    const { from, to } = task.merge;
    const earlier = stretches.at(-1)?.to === from ? stretches.pop() : undefined;
    stretches.push({ from: earlier?.from ?? from, to, repaired: [...(earlier?.repaired ?? []), repairs ?? []].flat() });
  }
  return stretches;
}

export async function rangeOfIteration(git: Git, record: WorkflowRecord, iteration: number): Promise<Range> {
  if (iteration > record.iteration) {
    throw new Refusal(
      "not_found",
      `Workflow ${record.id} has no iteration ${iteration}. Its last is ${record.iteration}.`,
    );
  }
  const stretches = stretchesOf(record, iteration);
  const from = stretches.flatMap(({ repaired }) => repaired).at(-1) ?? stretches[0]?.from ?? record.base;
  const to = stretches.at(-1)?.to ?? from;
  // What came between two stretches may be the target's.
  const target = landingsOf(record).find((landed) => landed.iteration >= iteration)?.from ?? record.gated?.onto;
  const met = stretches.length > 1 && target ? await git.ask(["merge-base", to, target, from]) : undefined;
  return { from: met ?? from, to };
}

export async function rangeOfWorkflow(git: Git, record: WorkflowRecord): Promise<Range> {
  const { id, base, gated, target, phases } = record;
  const landed = statusOf(record) === "merged" && landingsOf(record).at(-1);
  if (landed) return landed;
  const lastMerge = inMergeOrder(phases).at(-1)?.task?.merge;
  const to = (await branchTip(git, integrationBranch(id))) ?? gated?.commit ?? lastMerge?.to ?? base;
  // Against the target as it was when the two last met, so that other people's commits do not show.
  const isSettled = statusOf(record) === "merged" || gated?.commit === to;
  const theirs = (isSettled ? gated?.onto : await branchTip(git, target)) ?? base;
  return { from: (await git.ask(["merge-base", to, theirs, base])) ?? base, to };
}

/** A sandboxed checkout's commits outlive its files, and are not on the repo's branch until they are saved. */
async function workInCheckout(runtime: Runtime, session: string, branch: string): Promise<string | undefined> {
  const open = openWorktree(runtime, session);
  if (open) return commitUnfinished(open.git, branch, open.leaveOut);
  const { remains } = runtime.checkoutOf(session);
  const tip = remains && (await branchTip(remains, branch));
  return tip && remains.share(tip);
}

/** A merge is noted, then the workflow's branch moves, and only then is the task called merged. */
async function mergeOf(git: Git, { merge, state }: TaskRecord, work: string, tip: string): Promise<Range | undefined> {
  if (!merge) return undefined;
  const range = { from: merge.from, to: merge.to };
  if (state.is === "merged") return range;
  if (!merge.work || !(await isAncestor(git, merge.to, tip).catch(() => false))) return undefined;
  const [merged, latest] = await Promise.all([merge.work, work].map((commit) => treeOfCommit(git, commit)));
  return merged === latest ? range : undefined;
}

export async function rangeOfTask(engine: Engine, store: WorkflowStore, session: string): Promise<Range> {
  const record = store.read();
  const { base = record.base, merge, state } = taskOf(record, session);
  if (merge && state.is === "merged") return { from: merge.from, to: merge.to };
  const git = new Git(store.repo.root, engine.env);
  const branch = branchOf(record, session);
  const unsaved = localOwner(store) ? await workInCheckout(new Runtime(engine, store), session, branch) : undefined;
  const to = unsaved ?? (await branchTip(git, branch)) ?? base;
  // Other phases' work may have been merged into its worktree, and is not its own.
  const others =
    (await branchTip(git, integrationBranch(store.id))) ?? inMergeOrder(record.phases).at(-1)?.task?.merge?.to;
  // The record is read again, since the task may have merged while its work was gathered.
  const merged = await mergeOf(git, taskOf(store.read(), session), to, others ?? base);
  return merged ?? { from: (await git.ask(["merge-base", to, base, others ?? base])) ?? base, to };
}
