import type { Git } from "../../host/git/git.ts";
import { branchTip, isAncestor } from "../../host/git/refs.ts";
import { currentPhases } from "../model/phases.ts";
import { branchOf, type Ending, tasksOf, type WorkflowRecord } from "../store/record.ts";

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

export async function describeEnding(git: Git, record: WorkflowRecord, ending: Ending): Promise<string | undefined> {
  const { status, reason, next } = ending;
  const kept = tasksOf(record).flatMap(({ session, kept }) =>
    kept && !reason?.includes(kept) ? [`${session}: ${kept}`] : [],
  );
  const stopped = status === "cancelled" || next !== undefined;
  const standing = stopped ? await Promise.all([whereTargetStands(git, record), whereWorkIs(git, record)]) : [];
  // A ready workflow's reason ends with the command that lands it.
  const sentences = status === "ready" ? [...kept, reason] : [reason, ...standing, ...kept, next];
  return sentences.filter(Boolean).join(" ") || undefined;
}
