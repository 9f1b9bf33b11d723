import type { Git } from "../../../host/git/git.ts";
import type { TaskRecord } from "../../model/task.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import { paragraphs } from "../../session/prompts/compose.ts";

const TEST_PATH = /(^|\/)(tests?|specs?|__tests__|e2e)\/|[._-](test|spec)s?\.[^/]+$|(^|\/)test_[^/]+$|Tests?\.[a-z]+$/;
const LISTED_FILES = 50;

export interface Change {
  /** Git's letter: A, M, D or T. */
  kind: string;
  path: string;
}

export async function changesBetween(git: Git, from: string, to: string): Promise<Change[]> {
  const fields = await git.fields(["diff", "--name-status", "--no-renames", "-z", from, to]);
  return fields.flatMap((kind, index) => (index % 2 === 0 ? [{ kind, path: fields[index + 1] ?? "" }] : []));
}

/** A gate is only as strong as its tests, and an agent can edit those. */
export function notesOnTests(changes: readonly Change[]): string[] {
  const touched = changes.filter(({ kind, path }) => kind !== "A" && TEST_PATH.test(path));
  return touched.map(({ kind, path }) => `It ${kind === "D" ? "deleted" : "edited"} the existing test file ${path}.`);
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
): string {
  const files = changes.slice(0, LISTED_FILES).map(({ kind, path }) => `${kind} ${path}`);
  if (changes.length > LISTED_FILES) files.push(`and ${changes.length - LISTED_FILES} more`);
  const report = paragraphs(
    `# Phase ${phase}: ${slug}`,
    task.report?.summary || "Its agent gave no summary.",
    section("**For the reviewer:**", notes),
    section("Lessons:", task.report?.lessons ?? []),
    section("Files:", files) ?? "It changed no files.",
  );
  return `${report}\n`;
}
