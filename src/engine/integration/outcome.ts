import type { Git } from "../../host/git/git.ts";
import { branchTip, isAncestor } from "../../host/git/refs.ts";
import { branchOf } from "../model/branches.ts";
import { remarksOnWorkflow } from "../model/evidence.ts";
import type { Outcome, WorkflowRecord } from "../model/workflow.ts";
import { currentPhases, tasksOf } from "../model/workflow.ts";

/** What a workflow says as it ends. Each reassurance follows a look at git. */

async function whereTargetStands(git: Git, record: WorkflowRecord): Promise<string> {
  const { target, base } = record;
  const tip = await branchTip(git, target);
  if (!tip) return `There is no branch ${target} here.`;
  if (tip === base) return `${target} is untouched.`;
  for (const { task } of currentPhases(record)) {
    const work = task && (task.merge?.work ?? (await branchTip(git, branchOf(record, task.session))));
    const isOwnWork = work && !(await isAncestor(git, work, task.base ?? base).catch(() => true));
    if (isOwnWork && (await isAncestor(git, work, tip))) {
      return `${target} holds work of ${task.session}, which COSAW did not land.`;
    }
  }
  return `${target} has moved, but COSAW landed none of this work on it.`;
}

async function whereWorkIs(git: Git, record: WorkflowRecord): Promise<string | undefined> {
  const begun = currentPhases(record).flatMap(({ task }) => (task?.base ? [task] : []));
  const tips = await Promise.all(begun.map(({ session }) => branchTip(git, branchOf(record, session))));
  const isSaved = begun.length > 0 && tips.every(Boolean) && !begun.some(({ unsaved }) => unsaved);
  return isSaved ? "Each task's work is kept on its branch." : undefined;
}

/** The outcome, with where the target and the work now stand. */
export async function describeOutcome(git: Git, record: WorkflowRecord, outcome: Outcome): Promise<Outcome> {
  const { status, reason, need } = outcome;
  const kept = tasksOf(record).flatMap(({ session, kept }) =>
    kept && !reason?.includes(kept) ? [`${session}: ${kept}`] : [],
  );
  const isLeftOpen = status === "cancelled" && record.pull?.state === "open";
  const remarks = [
    ...remarksOnWorkflow(record),
    ...(isLeftOpen ? ["Its pull request stays open, and is no longer followed."] : []),
  ];
  const wasCutShort = status === "cancelled" || (status === "failed" && need !== "no_plan");
  const standing = wasCutShort ? await Promise.all([whereTargetStands(git, record), whereWorkIs(git, record)]) : [];
  // What a ready workflow waits for comes last, next to its remedy.
  const sentences = status === "ready" ? [...remarks, ...kept, reason] : [reason, ...remarks, ...standing, ...kept];
  return { ...outcome, reason: sentences.filter(Boolean).join(" ") || undefined };
}
