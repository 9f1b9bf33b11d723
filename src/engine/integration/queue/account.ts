import { changesBetween } from "../../../host/git/changes.ts";
import { type Run, remarksOn, type TestChanges } from "../../model/evidence.ts";
import type { TaskFacts } from "../../model/task.ts";
import type { Event } from "../../model/transition.ts";
import { type PhaseRecord, taskOf } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { unsavedSubmodules } from "../../session/worktree/submodules.ts";
import type { TaskWorktree } from "../../session/worktree/task-worktree.ts";
import { FLAKY_NOTE } from "./gate.ts";
import { composeReport, testDiff } from "./report.ts";

/** A task's work, merged onto a commit. */
export interface Merge {
  session: string;
  phase: PhaseRecord;
  worktree: TaskWorktree;
  work: string;
  from: string;
  to: string;
}

export interface Findings {
  flaky: boolean;
  runs: Run[];
  testChanges?: TestChanges;
  unchanged?: boolean;
}

/** All that the record says of a merge. */
export interface Account {
  facts: Partial<TaskFacts>;
  report: string;
  /** For once the branch has moved. */
  event: Event;
}

export async function accountOf({ store, git }: Runtime, merged: Merge, findings: Findings): Promise<Account> {
  const { session, phase, worktree, from, to, work } = merged;
  const { runs, testChanges, flaky, unchanged } = findings;
  const task = taskOf(store.read(), session);
  const [changes, submodules, tests] = await Promise.all([
    changesBetween(git, phase.repairs ?? from, to),
    unsavedSubmodules(worktree.git, work, from),
    testDiff(git, phase.repairs ?? from, to, testChanges ?? {}),
  ]);
  const facts = { merge: { from, to, work }, runs, test_changes: testChanges, unchanged: unchanged || undefined };
  const notes = [
    ...remarksOn({ ...phase, task: { ...task, ...facts } }).map((remark) => `It ${remark}`),
    ...submodules.map((path) => `Its work inside the submodule ${path} was not merged.`),
    ...(flaky ? [FLAKY_NOTE] : []),
  ];
  return {
    facts,
    report: composeReport(phase, task, changes, notes, tests),
    event: { type: "task_merged", session, reason: notes.join(" ") || undefined },
  };
}
