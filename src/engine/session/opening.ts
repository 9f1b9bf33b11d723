import { agentNamed, chosenAgent } from "../model/agents.ts";
import { branchOf, phaseKey } from "../model/branches.ts";
import { type Commands, describeCommands } from "../model/config.ts";
import { checksOfMerged, isMending } from "../model/phases.ts";
import type { TaskRecord } from "../model/task.ts";
import { standingOf } from "../model/task.ts";
import type { PhaseRecord, WorkflowRecord } from "../model/workflow.ts";
import { isPlanOnly, phaseOf, taskOf } from "../model/workflow.ts";
import { slotVariables } from "../store/slots.ts";
import { feedbackName, goalOf } from "./goal.ts";
import { fill, gateSentence, paragraphs, sandboxParagraph } from "./prompts/compose.ts";
import { reviewPrompt } from "./review-prompt.ts";
import type { Runtime } from "./runtime.ts";
import { commitUnfinished } from "./worktree/save.ts";
import { openWorktree } from "./worktree/task-worktree.ts";

const MAX_DIFF_LENGTH = 40_000;

export function handoffName(session: string, migration: number): string {
  return `${session}-${migration}`;
}

function listPhases(record: WorkflowRecord): string {
  const lines = record.phases.map(
    ({ phase, slug, task, dropped }) =>
      `- ${phase} (${slug}): ${dropped !== undefined ? "dropped" : task ? standingOf(task).status : "pending"}`,
  );
  return lines.join("\n") || "- none";
}

function earlierReports({ store }: Runtime, record: WorkflowRecord, phase: PhaseRecord): string | undefined {
  const earlier = record.phases.filter((other) => phase.after.includes(other.phase));
  const reports = earlier.flatMap((other) => store.readDocument("reports", phaseKey(other)) ?? []);
  if (reports.length === 0) return undefined;
  const heading = "## Reports of the phases before yours\n\nTheir work is already in your worktree.";
  return paragraphs(heading, ...reports.map((report) => `##${report.trimEnd()}`));
}

async function diffSoFar(runtime: Runtime, record: WorkflowRecord, task: TaskRecord): Promise<string | undefined> {
  const open = openWorktree(runtime, task.session);
  if (!open || !task.base) return undefined;
  const tip = await commitUnfinished(open.git, branchOf(record, task.session), open.leaveOut);
  const diff = await open.git.run(["diff", "--no-color", "--no-ext-diff", "--stat", "--patch", task.base, tip]);
  if (!diff) return undefined;
  const rest = diff.length > MAX_DIFF_LENGTH && `That is cut short; \`git diff ${task.base}\` shows the rest.`;
  return paragraphs(`The changes so far:\n\n<diff>\n${diff.slice(0, MAX_DIFF_LENGTH)}\n</diff>`, rest);
}

/** For a conversation that is not the first on this work: after a migration, a retry or a lost conversation. */
async function takeover(runtime: Runtime, record: WorkflowRecord, task: TaskRecord): Promise<string | undefined> {
  if (!task.receipt && !task.saved && task.migrations === 0) return undefined;
  const notes = runtime.store.readDocument("handoffs", handoffName(task.session, task.migrations));
  const handoff = paragraphs(notes && `Its handoff:\n\n${notes}`, task.setback && `How it ended: ${task.setback}`);
  const isMain = task.role === "main";
  const progress = isMain ? `The workflow's phases:\n\n${listPhases(record)}` : await diffSoFar(runtime, record, task);
  return handoff || progress ? fill("takeover", { handoff, progress: progress ?? "" }) : undefined;
}

function feedbackSection({ store }: Runtime, record: WorkflowRecord): string | undefined {
  const feedback = store.readDocument("prompts", feedbackName(record.iteration));
  if (feedback === undefined) return undefined;
  const highest = Math.max(record.phases.length, ...record.phases.map(({ phase }) => Number(phase) || 0));
  return fill("feedback", {
    iteration: record.iteration,
    next_phase: highest + 1,
    phases: listPhases(record),
    feedback,
  });
}

function agentsParagraph(record: WorkflowRecord): string {
  const lines = Object.entries(record.config.agents ?? {}).map(([name, { description }]) => {
    const { kind, model } = agentNamed(record.config, name);
    return `- \`${name}\` (${[kind, model].filter(Boolean).join(", ")})${description ? `: ${description}` : ""}`;
  });
  const usual = `A phase goes to \`${chosenAgent(record).name}\`, unless its \`agent\` names one of these:`;
  return lines.length > 0 ? paragraphs(usual, lines.join("\n")) : "";
}

function checksParagraph(checks: Commands = []): string {
  const lines = checks.map((check) => `    ${describeCommands([check])}`);
  return lines.length > 0 ? `These checks must pass on it, and you cannot change them:\n\n${lines.join("\n")}` : "";
}

/** The first thing that a conversation is told: the preamble around a task's brief, or the planning prompt. */
export async function openingPrompt(runtime: Runtime, session: string): Promise<string> {
  const { store } = runtime;
  const record = store.read();
  const phase = phaseOf(record, session);
  const review = record.reviews?.find(({ task }) => task.session === session);
  if (review) return paragraphs(await reviewPrompt(runtime, record, review), sandboxParagraph(record.config));
  const soFar = await takeover(runtime, record, taskOf(record, session));
  const gate = gateSentence(record.config);
  if (!phase) {
    return fill("main", {
      id: record.id,
      goal: store.readDocument("prompts", "goal") ?? record.purpose,
      context: paragraphs(sandboxParagraph(record.config), feedbackSection(runtime, record), soFar),
      agents: agentsParagraph(record),
      max_parallel: record.config.max_parallel,
      gate,
      next: fill(isPlanOnly(record) ? "mainPlanOnly" : "mainRun", { target: record.target }),
    });
  }
  const { COSAW_SLOT, COSAW_PORT_BASE } = slotVariables(store.repo.home, runtime.worktreeOf(session));
  return fill("task", {
    phase: phase.phase,
    slug: phase.slug,
    goal: goalOf(store, record),
    checks: checksParagraph(isMending(phase) ? checksOfMerged(record) : phase.checks),
    may_change: phase.may_change?.length
      ? `Your plan does expect changes to: ${phase.may_change.join(", ")}.`
      : "If your brief outdates a test, change it, and say why in `test_changes` when you report.",
    branch: branchOf(record, session),
    slot: COSAW_SLOT,
    port_base: COSAW_PORT_BASE,
    brief: store.readDocument("briefs", phaseKey(phase)) ?? "",
    context: paragraphs(
      sandboxParagraph(record.config),
      earlierReports(runtime, record, phase),
      store.readDocument("knowledge", phaseKey(phase)),
      soFar,
    ),
    gate,
    style: phase.caveman ? fill("caveman") : "",
  });
}

/** The user's own text within that prompt. */
export function briefOf({ store }: Pick<Runtime, "store">, record: WorkflowRecord, session: string): string {
  const phase = phaseOf(record, session);
  return (
    (phase ? store.readDocument("briefs", phaseKey(phase)) : store.readDocument("prompts", "goal")) ?? record.purpose
  );
}
