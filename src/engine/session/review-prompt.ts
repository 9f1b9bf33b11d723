import { phaseKey } from "../model/branches.ts";
import { describeCommands } from "../model/config.ts";
import { remarksOnWorkflow } from "../model/evidence.ts";
import { isMerged } from "../model/phases.ts";
import { describeFinding, type Review, reviewsOf } from "../model/review.ts";
import type { PhaseRecord, WorkflowRecord } from "../model/workflow.ts";
import { isFromPerson } from "../store/bus.ts";
import { goalOf } from "./goal.ts";
import { fill, paragraphs } from "./prompts/compose.ts";
import type { Runtime } from "./runtime.ts";

const LONGEST_DIFF = 60_000;
const LONGEST_BRIEF = 8000;

function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

function tagged(tag: string, text: string | undefined): string | undefined {
  if (!text) return undefined;
  return `<${tag}>\n${text.length > LONGEST_BRIEF ? `${text.slice(0, LONGEST_BRIEF)}… (cut short)` : text.trim()}\n</${tag}>`;
}

function describePhase({ store, bus }: Runtime, phase: PhaseRecord): string {
  const { task, dropped, edits = [], may_change = [] } = phase;
  const unmerged = dropped === undefined ? " (not merged)" : " (dropped)";
  const messages = task ? bus.since(task.session, 0).filter(isFromPerson) : [];
  return paragraphs(
    `### Phase ${phase.phase}: ${phase.slug}${isMerged(phase) ? "" : unmerged}`,
    tagged("brief", store.readDocument("briefs", phaseKey(phase))),
    ...edits.map((was) => tagged("before-an-edit", was)),
    ...messages.map(({ from, sent_by = from, text }) => tagged("message-to-its-agent", `From ${sent_by}: ${text}`)),
    may_change.length > 0 && `The plan lets it change what these files test: ${may_change.join(", ")}.`,
    isMerged(phase) && tagged("its-agents-summary", task?.report?.summary),
  );
}

function describeResults({ config }: WorkflowRecord, phases: readonly PhaseRecord[]): string {
  const gate = config.task_gate.length > 0 ? config.task_gate : config.gate;
  const checks = phases.filter(isMerged).flatMap(({ phase, task }) => {
    const passed = (task?.runs ?? []).filter(({ what }) => what === "check");
    return passed.length > 0
      ? passed.map(({ command }) => `Phase ${phase}'s check passed: ${command}`)
      : `Phase ${phase} has no check.`;
  });
  const ofGate =
    gate.length > 0 ? `The gate passed as each change merged: ${describeCommands(gate)}` : "The repo has no gate.";
  return bullets([ofGate, ...checks]);
}

function describeAttention(record: WorkflowRecord): string {
  const remarks = remarksOnWorkflow(record);
  const isDisputed = record.phases.some(({ task }) => task?.test_changes?.disputed);
  const earlier = reviewsOf(record).flatMap(({ fix, verdict }) =>
    fix && verdict ? (verdict.findings?.map(describeFinding) ?? verdict.summary) : [],
  );
  return paragraphs(
    remarks.length > 0 && `## Decide these too\n\n${bullets(remarks)}`,
    remarks.length > 0 &&
      isDisputed &&
      "Approve a change that hides a failure only if the goal itself outdates that test.",
    earlier.length > 0 &&
      `## What earlier reviewers found\n\nA fix has been merged since. See that each is put right.\n\n${bullets(earlier)}`,
  );
}

async function describeChanges({ git }: Runtime, { from, commit }: Review): Promise<string> {
  const range = [from, commit, "--", ".", ":(exclude,glob).cosaw/*/**"];
  const diff = await git.run(["diff", "--no-color", "--no-ext-diff", "--stat=200", "--patch", ...range]);
  if (!diff) return "There are none.";
  const rest =
    diff.length > LONGEST_DIFF && `That is cut short. Read the rest with \`git diff ${from.slice(0, 12)} HEAD\`.`;
  return paragraphs(`<diff>\n${diff.slice(0, LONGEST_DIFF)}\n</diff>`, rest);
}

export async function reviewPrompt(runtime: Runtime, record: WorkflowRecord, review: Review): Promise<string> {
  const phases = record.phases.filter(({ iteration }) => iteration > (record.landed_iteration ?? 0));
  const onlyOne = `You are reviewing phase ${review.phase} alone. Judge it by its own brief, and leave the rest of the goal to the other phases.`;
  const afterLanding =
    "Earlier work on this goal has landed. These changes answer the last feedback, so judge them by that.";
  return fill("review", {
    id: record.id,
    target: record.target,
    scope: paragraphs(review.phase && onlyOne, record.landed_iteration !== undefined && afterLanding),
    goal: goalOf(runtime.store, record),
    phases: paragraphs(...phases.map((phase) => describePhase(runtime, phase))),
    results: describeResults(record, phases),
    attention: describeAttention(record),
    diff: await describeChanges(runtime, review),
  });
}
