import { basename } from "node:path";
import type { Evidence } from "../../engine/contract/evidence.ts";
import { repoNames } from "../../engine/contract/names.ts";
import { wordNeed } from "../../engine/contract/remedies.ts";
import { lineToAllow } from "../../engine/contract/sandbox.ts";
import type { Phase, Workflow } from "../../engine/contract/shapes.ts";
import type { Account } from "../../engine/index.ts";
import type { Surface } from "../../host/advice.ts";
import { costText, duration, printable, printableLines, timeText } from "../cli/style.ts";

/** A workflow's story in Markdown. What people and agents wrote is quoted or escaped, so it cannot pass for ours. */

type Block = string | false | undefined;

function inline(text: string): string {
  return printable(text).replace(/[\\`*<[\]]|(?<!\w)_|_(?!\w)/g, "\\$&");
}

function code(text: string): string {
  const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return ticks.length > 1 ? `${ticks} ${printable(text)} ${ticks}` : `\`${printable(text)}\``;
}

function quotation(text: string): string {
  // An open comment or tag would swallow the rest of the report, wherever it is pasted.
  const lines = printableLines(text)
    .trim()
    .replace(/(`+)[^`]*?\1|<(?=[a-zA-Z/!?])/g, (found) => (found === "<" ? "&lt;" : found));
  return lines.replace(/^/gm, "> ").replace(/ +$/gm, "");
}

function bullets(items: readonly Block[]): Block {
  return items
    .filter(Boolean)
    .map((item) => `- ${item}`)
    .join("\n");
}

function outcome({ workflow: { status, target, iteration, pr }, landings }: Account): string {
  if (status === "merged" && pr) return `**Merged** into ${code(target)} by its pull request.`;
  const ranges = landings.map(({ from, to, isOnTarget, iteration: number }) => {
    const remarks = [
      iteration > 1 && `iteration ${number}`,
      !isOnTarget && `**no longer on ${inline(target)}**`,
    ].filter(Boolean);
    return code(`${from.slice(0, 9)}..${to.slice(0, 9)}`) + (remarks.length > 0 ? ` (${remarks.join(", ")})` : "");
  });
  const where = ranges.length > 0 ? `${code(target)} as ${ranges.join(" and ")}` : code(target);
  if (status === "merged") return `**Merged** into ${where}.`;
  const word = status.replace("_", " ").replace(/^./, (letter) => letter.toUpperCase());
  return landings.length > 0
    ? `**${word}.** Its latest work has not landed. Earlier work landed on ${where}.`
    : `**${word}.** It has not landed on ${where}.`;
}

function describeRun({ what, command = "", passed }: Evidence["runs"][number], gate: string): Block {
  const result = passed ? "passed" : "**failed**";
  const words = {
    gate: `The gate ${result}${gate && `: ${code(gate)}`}`,
    check: `A check ${result}: ${code(command)}`,
    check_on_base: passed && `That passed before the work too, and so proves nothing: ${code(command)}`,
    base_tests: `With its changes to the tests taken back, the gate ${result}`,
  };
  return words[what];
}

function phaseSection({ phase, slug, status, session, need, reason, checks = [] }: Phase, account: Account): Block[] {
  const { evidence } = account.workflow;
  const task = account.tasks.find((each) => each.session === session);
  const runs = (evidence?.runs ?? []).filter((run) => run.phase === phase);
  const tests = (evidence?.changed_tests ?? []).filter((test) => test.phase === phase);
  const summary = account.summaries.get(phase);
  const why = need?.cause ?? reason;
  const output = status === "failed" && account.failures.get(session ?? "");
  return [
    `### Phase ${inline(`${phase}: ${slug}`)} (${status.replace("_", " ")})`,
    summary && quotation(summary),
    output && `Its last run printed:\n\n${printableLines(output).replace(/^(?=.)/gm, "    ")}`,
    bullets([
      why && inline(why),
      ...runs
        .toSorted((a, b) => Number(a.what === "check_on_base") - Number(b.what === "check_on_base"))
        .map((run) => describeRun(run, "")),
      checks.length === 0 && "It has no checks.",
      ...tests.map(
        ({ path, declared }) =>
          `It changed ${code(path)}, ${declared ? "as its plan allows" : "**which its plan does not allow**"}.`,
      ),
      task &&
        `${costText(task)}, ${duration(task.started_at, task.ended_at)}, attempt ${task.attempts}, by ${inline(task.agent ?? "claude")}`,
    ]),
  ];
}

function reviewSection(
  { verdict, summary, findings = [], phase, iteration = 1 }: Evidence["reviews"][number],
  index: number,
  isIterated: boolean,
): Block[] {
  return [
    `Reviewer ${index + 1}${isIterated ? `, in iteration ${iteration}` : ""}${phase ? `, of phase ${inline(phase)}` : ""}: **${verdict ?? "no verdict"}**`,
    summary && quotation(summary),
    bullets(
      findings.map(
        ({ text, path, line }) => `${path ? `${code(line ? `${path}:${line}` : path)}: ` : ""}${inline(text)}`,
      ),
    ),
  ];
}

function whereTimeWent({ time }: Account): Block {
  const parts = [...time].flatMap(([activity, seconds]) => (seconds >= 0.5 ? `${activity} ${timeText(seconds)}` : []));
  return parts.length > 0 && `Of that time: ${parts.join(", ")}`;
}

function commitList(commits: readonly string[] | undefined): Block {
  if (!commits) return "This clone does not have its commits.";
  return bullets(commits.map((line) => inline(line).replace(/^\w+/, "`$&`"))) || "No commits have merged.";
}

/** `level` is that of its first heading. */
export function reportOf(account: Account, surface: Surface, level = 1, repoName?: string): string {
  const { workflow, iterations, goal, gate } = account;
  const { id, purpose, repo, need, reason, evidence, pr_url, created_at, ended_at, gated } = workflow;
  const reviews = evidence?.reviews ?? [];
  const atLanding = (evidence?.runs ?? []).filter(({ phase }) => phase === undefined);
  const why = need ? wordNeed(need, surface) : reason;
  const blocks = [
    `# ${inline(purpose)}`,
    outcome(account),
    why && inline(why),
    bullets([
      `Workflow ${code(id)} in ${code(repoName ?? basename(repo))}`,
      `Began ${new Date(created_at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" })}`,
      `Time: ${duration(created_at, ended_at)}. Cost: ${costText(workflow)}`,
      whereTimeWent(account),
      ...account.tasks
        .filter(({ role, agent = "claude" }) => role !== "task" && agent !== "claude")
        .map(({ role, agent = "" }) => `${role === "main" ? "Planned" : "Reviewed"} by ${inline(agent)}`),
      workflow.unpriced && "That leaves out the agents that report no cost",
      workflow.sandboxed ? "Its agents and gates ran in the sandbox" : "It was not sandboxed",
      ...(workflow.refused_hosts ?? []).map(
        (host) => `The sandbox refused ${code(host)}. To allow it: ${code(lineToAllow(host))}`,
      ),
      workflow.undone_by && `**It has since been undone**, by ${code(workflow.undone_by)}`,
      workflow.undoes && `It undoes ${code(workflow.undoes)}`,
      workflow.after && `It came after ${code(workflow.after)}`,
      workflow.issue_url && `Issue: ${inline(workflow.issue_url)}`,
      pr_url && `Pull request: ${inline(pr_url)}`,
      workflow.pr && `It is ${workflow.pr.state}. Checks: ${workflow.pr.checks}. Rounds of fixes: ${workflow.pr.round}`,
    ]),
    "## Goal",
    quotation(goal),
    ...iterations.flatMap(({ number, feedback, commits }) => [
      iterations.length > 1 ? `## Iteration ${number}` : "## Commits",
      feedback && quotation(feedback),
      commitList(commits),
      iterations.length === 1 && workflow.phases.length > 0 && "## Phases",
      ...workflow.phases
        .filter(({ iteration }) => iteration === number)
        .flatMap((phase) => phaseSection(phase, account)),
    ]),
    "## Checks at landing",
    bullets([!gated && "**No gate is configured.**", ...atLanding.map((run) => describeRun(run, gate))]) ||
      `None is on record${iterations.length > 1 ? " for its latest iteration" : ""}.`,
    "## Review",
    ...(reviews.length > 0
      ? reviews.flatMap((review, index) => reviewSection(review, index, iterations.length > 1))
      : ["No reviewer has read it."]),
  ];
  return blocks
    .filter(Boolean)
    .join("\n\n")
    .replace(/^#+ /gm, (marks) => "#".repeat(level - 1) + marks);
}

function lineAbout({ id, purpose, status, queued, need, reason }: Workflow, surface: Surface): string {
  const why = need ? wordNeed(need, surface) : reason;
  return `${inline(purpose)} (${code(id)}): **${queued ? "not begun" : status.replace("_", " ")}.** ${inline(why ?? "")}`.trim();
}

/** `unfinished` are those that have not ended, without which a night's story would look better than it was. */
export function reportOfDay(
  accounts: readonly Account[],
  surface: Surface,
  unfinished: readonly Workflow[] = [],
): string {
  const workflows = accounts.map(({ workflow }) => workflow);
  const repos = repoNames(workflows.map(({ repo }) => repo));
  const counts = [...Map.groupBy(workflows, ({ status }) => status)].map(
    ([status, some]) => `${some.length} ${status}`,
  );
  const cost = costText({
    cost_usd: workflows.reduce((sum, { cost_usd }) => sum + cost_usd, 0),
    unpriced: workflows.some(({ unpriced }) => unpriced),
  });
  const summary = counts.length > 0 ? `${counts.join(", ")}. Cost: ${cost}.` : "No workflow has ended.";
  return [
    "# The last day",
    summary,
    ...(unfinished.length > 0
      ? ["## Not ended", bullets(unfinished.map((workflow) => lineAbout(workflow, surface)))]
      : []),
    ...accounts.map((account) => reportOf(account, surface, 2, repos.get(account.workflow.repo))),
  ].join("\n\n");
}
