import { phaseKey } from "../../model/branches.ts";
import { describeCommands } from "../../model/config.ts";
import { remarksOnWorkflow } from "../../model/evidence.ts";
import { checksOfMerged } from "../../model/phases.ts";
import { describeVerdict, reviewsOf } from "../../model/review.ts";
import { costOf, isSandboxed, type WorkflowRecord } from "../../model/workflow.ts";
import { paragraphs, quotedAsData } from "../../session/prompts/compose.ts";
import type { Runtime } from "../../session/runtime.ts";
import { isPrivate } from "../portable/private-config.ts";
import { withoutPaths, withoutSecrets } from "../portable/scrub.ts";

/** GitHub takes 65,536 characters, and the template needs some of them. */
const LONGEST_BODY = 30_000;
const LONGEST_GOAL = 2000;
const [BEGIN, END] = ["<!-- cosaw:begin -->", "<!-- cosaw:end -->"];
const TEMPLATE = /^(\.github\/|docs\/)?pull_request_template(\.md|\.txt)?$/i;
const SUMMARY_HEADING = /^#+ .*\b(summary|description|what|changes?|overview)\b.*$/im;

export async function reportFor(runtime: Runtime, record: WorkflowRecord, notes: readonly string[]): Promise<string> {
  const { gate } = record.config;
  const reports = record.phases.flatMap((phase) => runtime.store.readDocument("reports", phaseKey(phase)) ?? []);
  const named = isPrivate(record.config, "gate") ? "The gate" : `\`${describeCommands(gate)}\``;
  const checked = gate.length > 0 ? `${named} passed on this tree.` : "It is ungated: the repo has no gate.";
  const checks = checksOfMerged(record);
  const review = reviewsOf(record).at(-1)?.verdict;
  // What a person should know comes first, where a long body is not cut.
  const body = paragraphs(
    `Made by the COSAW workflow \`${record.id}\`. ${checked} Its agents ran ${isSandboxed(record) ? "in a" : "with no"} sandbox.`,
    record.issue_url && `Closes ${record.issue_url}`,
    checks.length > 0 &&
      `These checks passed on it:\n\n${checks.map((check) => `    ${describeCommands([check])}`).join("\n")}`,
    review && `The reviewer's verdict is ${review.verdict}: ${describeVerdict(review)}`,
    ...notes,
    ...remarksOnWorkflow(record),
    `Estimated cost: $${costOf(record).toFixed(2)}.`,
    `The goal:\n\n${quotedAsData((runtime.store.readDocument("prompts", "goal") ?? record.purpose).slice(0, LONGEST_GOAL).toWellFormed())}`,
    "---",
    ...reports.map((report) => `#${report.trimEnd()}`),
  );
  return withoutPaths(runtime)((await withoutSecrets(runtime))(body)).slice(0, LONGEST_BODY);
}

export async function templateAt({ git }: Runtime, commit: string): Promise<string> {
  const files = await git.fields(["ls-tree", "-z", "--name-only", commit, "--", ".", ".github/", "docs/"]);
  const path = files.find((file) => TEMPLATE.test(file));
  return path ? git.run(["cat-file", "blob", `${commit}:${path}`]) : "";
}

/** Puts the report in a template, or in place of the last one. What people have written or ticked around it stays. */
export function withReport(body: string, report: string): string {
  const ours = `${BEGIN}\n${report.replaceAll("<!--", "&lt;!--")}\n${END}`;
  const [start, end] = [body.indexOf(BEGIN), body.indexOf(END)];
  if (start >= 0 && end > start) return body.slice(0, start) + ours + body.slice(end + END.length);
  return SUMMARY_HEADING.test(body)
    ? body.replace(SUMMARY_HEADING, (heading) => `${heading}\n\n${ours}`)
    : paragraphs(ours, body);
}
