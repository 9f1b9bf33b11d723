import type { Change } from "../../../host/git/changes.ts";
import type { Git } from "../../../host/git/git.ts";
import type { TestChanges } from "../../model/evidence.ts";
import type { TaskRecord } from "../../model/task.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import { paragraphs } from "../../session/prompts/compose.ts";

const LISTED_FILES = 50;

const LONGEST_DIFF = 20_000;

/** The changes to tests that a person should see, as a section of the report. */
export async function testDiff(
  git: Git,
  from: string,
  to: string,
  { declared = [], disputed }: TestChanges,
): Promise<string | undefined> {
  const files = [...declared, ...(disputed?.files ?? [])];
  if (files.length === 0) return undefined;
  const diff = await git.run([
    "--literal-pathspecs",
    "diff",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    from,
    to,
    "--",
    ...files,
  ]);
  const fence = "`".repeat(Math.max(3, ...(diff.match(/`+/g) ?? []).map(({ length }) => length + 1)));
  const shown = diff.length > LONGEST_DIFF ? `${diff.slice(0, LONGEST_DIFF)}\n…` : diff;
  const allowed = disputed ? "" : ", as its plan allows";
  return `It changed what judges it${allowed}. The earlier version fails on its work.\n\n${fence}diff\n${shown}\n${fence}`;
}

function section(title: string, items: readonly string[]): string | undefined {
  return items.length > 0 ? `${title}\n\n${items.map((item) => `- ${item}`).join("\n")}` : undefined;
}

/** Read by the phases that come after it, and by whoever reviews the workflow. */
export function composeReport(
  { phase, slug }: PhaseRecord,
  task: TaskRecord,
  changes: readonly Change[],
  notes: string[],
  tests?: string,
): string {
  const files = changes.slice(0, LISTED_FILES).map(({ kind, path }) => `${kind} ${path}`);
  if (changes.length > LISTED_FILES) files.push(`and ${changes.length - LISTED_FILES} more`);
  const report = paragraphs(
    `# Phase ${phase}: ${slug}`,
    task.report?.summary || "Its agent gave no summary.",
    section("**For the reviewer:**", notes),
    tests,
    section("Lessons:", task.report?.lessons ?? []),
    section("Files:", files) ?? "It changed no files.",
  );
  return `${report}\n`;
}
