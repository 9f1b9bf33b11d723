import type { Evidence } from "../contract/evidence.ts";
import { LIMITS } from "./limits.ts";
import { isMerged } from "./phases.ts";
import { reviewsOf } from "./review.ts";
import type { PhaseRecord, WorkflowRecord } from "./workflow.ts";
import { tasksOf } from "./workflow.ts";

/** One command, or the gate, run on one tree. */
export interface Run {
  /** `base_tests` is the gate on the work, with the base's version of the tests that it changed. */
  what: "gate" | "check" | "check_on_base" | "base_tests";
  /** For a check. A gate's may be private, and is in the config. */
  command?: string;
  tree: string;
  passed: boolean;
}

/** Changes to tests, or to what runs them, whose base version fails on the work. */
export interface TestChanges {
  /** Those that the phase's `may_change` covers. */
  declared?: string[];
  /** Those that it has been sent back for. */
  questioned?: string[];
  /** The others, and why the agent stands by them. */
  disputed?: { files: string[]; why?: string };
}

export function quoted(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  return `"${line.length > LIMITS.quotedLength ? `${line.slice(0, LIMITS.quotedLength)}…` : line}"`;
}

export function emptyChecks({ task }: PhaseRecord): string[] {
  return (task?.runs ?? []).flatMap(({ what, passed, command }) =>
    what === "check_on_base" && passed && command ? [command] : [],
  );
}

/** What a person should know about a merged phase, each as the rest of a sentence about it. */
export function remarksOn(phase: PhaseRecord): string[] {
  const { task, checks = [] } = phase;
  const disputed = task?.test_changes?.disputed;
  const empty = emptyChecks(phase);
  return [
    task?.unchanged && `changed nothing, and says why: ${quoted(task.report?.no_changes ?? "")}`,
    disputed &&
      `passes only with its changes to ${disputed.files.join(", ")}, and ${disputed.why ? `says why: ${quoted(disputed.why)}` : "gave no reason."}`,
    empty.length > 0 &&
      `had ${empty.length === checks.length ? "only checks" : "checks"} that passed before it began, which proves nothing: ${empty.join("; ")}.`,
  ].filter((remark) => typeof remark === "string");
}

/** The same for all that has not landed before, in sentences. Every outcome carries them. */
export function remarksOnWorkflow(record: WorkflowRecord): string[] {
  const phases = record.phases.filter(({ iteration }) => iteration > (record.landed_iteration ?? 0));
  const ofPhases = phases.flatMap((phase) => {
    const remarks =
      phase.dropped === undefined ? isMerged(phase) && remarksOn(phase) : [`was dropped: ${quoted(phase.dropped)}`];
    return (remarks || []).map((remark) => `Phase ${phase.phase} ${remark}`);
  });
  const handovers = tasksOf(record).flatMap(({ session, handed_to = [] }) =>
    handed_to.map((agent) => `${session} went on with ${agent}, at a usage limit.`),
  );
  const approval = reviewsOf(record).at(-1)?.verdict;
  const needsSaying = approval?.verdict === "approve" && phases.some(({ task }) => task?.test_changes?.disputed);
  return [...ofPhases, ...handovers, ...(needsSaying ? [`The reviewer approved: ${quoted(approval.summary)}`] : [])];
}

export function evidenceOf(record: WorkflowRecord): Evidence {
  const ofPhases = record.phases.flatMap(({ phase, task }) => (task?.runs ?? []).map((run) => ({ phase, ...run })));
  return {
    runs: [...ofPhases, ...(record.gated?.runs ?? [])],
    reviews: (record.reviews ?? []).map(({ task, phase, tree, iteration, verdict }) => ({
      session: task.session,
      phase,
      tree,
      iteration,
      ...verdict,
    })),
    changed_tests: record.phases.filter(isMerged).flatMap(({ phase, task }) => {
      const { declared = [], disputed } = task?.test_changes ?? {};
      return [...declared, ...(disputed?.files ?? [])].map((path) => ({
        phase,
        path,
        declared: declared.includes(path),
      }));
    }),
    remarks: [...(record.gated?.notes ?? []), ...remarksOnWorkflow(record)],
  };
}
