import { changedFiles } from "../../../host/git/commits.ts";
import { treeOfCommit } from "../../../host/git/refs.ts";
import type { Commands } from "../../model/config.ts";
import type { Run, TestChanges } from "../../model/evidence.ts";
import { checksOfMerged, exceptionsOf, isMending } from "../../model/phases.ts";
import type { TaskRecord } from "../../model/task.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { judgeByBaseTests, type Trial, type Weakening } from "../judging/base-tests.ts";
import { type RedCheck, runChecks, tryOnBase } from "../judging/checks.ts";
import type { GateVerdict } from "./gate.ts";

/** All that is run on a task's merged work: the gate, the phase's checks, and the base's tests. */

export interface Candidate {
  phase: PhaseRecord;
  task: TaskRecord;
  /** The integration branch's tip. */
  onto: string;
  /** The task's work, merged with that. It is `onto` itself if the task changed nothing. */
  merged: string;
  /** Absent if there is no gate to run, or the caller has run it. */
  gate?(): Promise<GateVerdict>;
  signal?: AbortSignal;
}

export type Proof =
  | { is: "red_gate"; verdict: GateVerdict }
  | { is: "red_checks"; checks: RedCheck[] }
  | { is: "weakened"; weakening: Weakening; base: string }
  | { is: "proven"; flaky: boolean; runs: Run[]; testChanges?: TestChanges };

/** A repair's worktree holds two lines of work, and the tests of each judge it. */
async function trialsOf(
  { git, store }: Runtime,
  { phase, task, onto, merged, signal }: Candidate,
  checks: Commands,
): Promise<Trial[]> {
  const trial = { work: merged, checks, subject: task.session, signal };
  if (merged === onto) return [];
  const earlier = isMending(phase) ? exceptionsOf(store.read()) : { excused: [], settled: [] };
  const own = { ...trial, ...earlier, excused: [...(phase.may_change ?? []), ...earlier.excused] };
  if (!phase.repairs) return [{ ...own, base: onto }];
  const targetsChanges = await changedFiles(git, await git.run(["merge-base", onto, phase.repairs]), phase.repairs);
  return [
    { ...own, base: phase.repairs, thorough: true },
    { ...own, base: onto, settled: [...own.settled, ...targetsChanges] },
  ];
}

async function judge(
  runtime: Runtime,
  candidate: Candidate,
  checks: Commands,
  passed: Proof & { is: "proven" },
): Promise<Proof> {
  const { phase, task } = candidate;
  const { questioned = [] } = task.test_changes ?? {};
  const why = task.report?.test_changes;
  const declared = new Set<string>();
  const disputed = new Set<string>();
  for (const trial of await trialsOf(runtime, candidate, checks)) {
    const judgement = await judgeByBaseTests(runtime, trial, !phase.repairs);
    const { weakening } = judgement;
    passed.runs.push(...judgement.runs);
    passed.flaky ||= judgement.flaky;
    // It goes back once. An agent that has seen the failure and reports the same again stands by it.
    if (weakening && !why && !weakening.files.every((file) => questioned.includes(file))) {
      return { is: "weakened", weakening, base: trial.base };
    }
    for (const file of phase.repairs ? [] : judgement.declared) declared.add(file);
    for (const file of weakening?.files ?? []) disputed.add(file);
  }
  if (declared.size + disputed.size === 0) return passed;
  return {
    ...passed,
    testChanges: { declared: [...declared], disputed: disputed.size > 0 ? { files: [...disputed], why } : undefined },
  };
}

/** Before a gate has built anything of the work, which could make a check pass. */
export async function tryChecksOnBase(
  runtime: Runtime,
  { phase, task, onto, signal }: Omit<Candidate, "merged" | "gate">,
): Promise<Run[]> {
  const runs = await tryOnBase(
    runtime,
    phase.checks ?? [],
    { commit: task.base ?? onto, subject: "base", signal },
    task.runs ?? [],
  );
  if (runs.length > 0) runtime.store.note(task.session, { runs });
  return runs;
}

export async function prove(runtime: Runtime, candidate: Candidate): Promise<Proof> {
  const { store, git } = runtime;
  const { phase, task, merged: commit, gate, signal } = candidate;
  const subject = task.session;
  const record = store.read();
  const runs = await tryChecksOnBase(runtime, candidate);

  const verdict = await gate?.();
  if (verdict && !verdict.passed) return { is: "red_gate", verdict };
  if (verdict) runs.push({ what: "gate", tree: await treeOfCommit(git, commit), passed: true });

  const clean = phase.repairs !== undefined && record.config.landing_gate !== "warm";
  const checks = [...(phase.checks ?? []), ...(isMending(phase) ? checksOfMerged(record) : [])];
  const checked = await runChecks(runtime, checks, { commit, subject, clean, signal });
  runs.push(...checked.runs);
  if (checked.red.length > 0) {
    store.note(subject, { runs });
    return { is: "red_checks", checks: checked.red };
  }
  return judge(runtime, candidate, checks, { is: "proven", flaky: verdict?.flaky || checked.flaky, runs });
}
