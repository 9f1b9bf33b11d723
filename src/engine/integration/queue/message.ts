import type { Git } from "../../../host/git/git.ts";
import { fromHeadline } from "../../contract/names.ts";
import type { Report } from "../../model/task.ts";
import type { PhaseRecord } from "../../model/workflow.ts";

const CONVENTIONAL = /^[a-z]+(\([^)]*\))?!?: /;
const LONGEST_SUBJECT = 72;
const SAMPLED_COMMITS = 20;

/** Dresses a subject as the repo's own recent commits are dressed: with a conventional type, or in the same case. */
export async function styledSubject(git: Git, commit: string, subject: string, type: string): Promise<string> {
  const log = await git.run([
    "log",
    `-${SAMPLED_COMMITS}`,
    "--no-merges",
    "--no-show-signature",
    "--format=%s",
    commit,
  ]);
  const subjects = log.split("\n");
  const mostly = (pattern: RegExp): boolean =>
    subjects.filter((each) => pattern.test(each)).length * 2 > subjects.length;
  if (CONVENTIONAL.test(subject)) return subject;
  const lower = subject.replace(/^[A-Z](?![A-Z])/, (letter) => letter.toLowerCase());
  if (mostly(CONVENTIONAL)) return `${type}: ${lower}`;
  return mostly(/^[a-z]/) ? lower : subject.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

function typeOf(slug: string): string {
  const word = slug.toLowerCase().match(/(?:^|[-_])(fix|docs?|tests?|refactor|landing)(?:$|[-_])/)?.[1];
  const types: Record<string, string> = { doc: "docs", tests: "test", landing: "fix" };
  return word ? (types[word] ?? word) : "feat";
}

/** The agent's own message if it gave one, since it has read the repo's log. Otherwise one made from its summary. */
export async function commitMessage(git: Git, base: string, slug: string, report: Report | undefined): Promise<string> {
  const summary = report?.summary.trim() ?? "";
  const [firstLine = "", ...rest] = report?.commit_message?.trim().split("\n") ?? fromHeadline(summary);
  const fits = firstLine !== "" && (firstLine.length <= LONGEST_SUBJECT || report?.commit_message !== undefined);
  const subject = fits ? firstLine.replace(/\.$/, "") : slug.replace(/[-_]+/g, " ");
  const body = fits ? rest.join("\n").trim() : Bun.wrapAnsi(summary, LONGEST_SUBJECT);
  const styled = await styledSubject(git, base, subject, typeOf(slug));
  return [styled, body].filter(Boolean).join("\n\n").replaceAll("\0", "");
}

/** Each commit that lands says where it came from, so that `git log` alone leads to the record. */
export function trailersFor(workflowId: string, phase?: PhaseRecord): string[] {
  const ofPhase = phase?.task ? [`Cosaw-Phase: ${phase.phase}`, `Cosaw-Agent: ${phase.task.session}`] : [];
  return [`Cosaw-Workflow: ${workflowId}`, ...ofPhase];
}

export function withTrailers(git: Git, message: string, trailers: readonly string[]): Promise<string> {
  const flags = ["--no-divider", "--if-exists=replace", ...trailers.map((trailer) => `--trailer=${trailer}`)];
  return git.run(["interpret-trailers", ...flags], { input: `${message.trimEnd()}\n` });
}
