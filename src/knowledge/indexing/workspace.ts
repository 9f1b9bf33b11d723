import { existsSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { unlessMissing } from "../../host/files.ts";
import { isWithin } from "../../host/paths.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import type { KnowledgeBackend } from "../backend.ts";
import { domainOf } from "../domain.ts";
import type { Knowledge } from "../open.ts";
import { expandHome, realPath } from "../paths.ts";
import type { Settings } from "../settings.ts";
import { discover } from "./discover.ts";
import type { WantedFile } from "./file-state.ts";
import { IndexRun } from "./index-run.ts";
import { type IndexReport, reportOf } from "./report.ts";
import { SKIP_REASONS } from "./selection.ts";

function nameMatcher(filter: string | undefined): (path: string) => boolean {
  if (!filter) return () => true;
  const glob = /[*?]/.test(filter) ? new Bun.Glob(filter) : undefined;
  return (path) => (glob ? glob.match(basename(path)) : basename(path).includes(filter));
}

export async function filesIn(workspace: string, settings: Settings): Promise<WantedFile[]> {
  return (await discover(workspace, settings)).flatMap(({ folder, files }) => {
    const domain = domainOf(folder, settings).name;
    return files.map(({ path, selection }) => ({ path, location: path, domain, selection }));
  });
}

/** Makes the index of a folder hold these files, and no others of those that `isWanted` admits. */
export async function indexFiles(
  backend: KnowledgeBackend,
  { folder, files, isWanted }: { folder: string; files: readonly WantedFile[]; isWanted?: (path: string) => boolean },
  call: Call,
): Promise<IndexRun> {
  const index = await backend.openFolder(folder);
  const listed = new Set(files.map(({ path }) => path));
  const vanished = index.files.keys().filter((path) => !listed.has(path) && (isWanted?.(path) ?? true));
  const run = new IndexRun(index, new Set(vanished));
  await run.run(files, call);
  return run;
}

async function indexFolder(
  { backend, settings }: Knowledge,
  folder: string,
  filter: string | undefined,
  call: Call,
): Promise<IndexReport> {
  const isWanted = nameMatcher(filter);
  const files = (await filesIn(folder, settings)).filter(({ path }) => isWanted(path));
  return reportOf(await indexFiles(backend, { folder, files, isWanted }, call), folder, files, settings);
}

/** `target` is one file, or whatever was at a path that is now gone. */
async function indexOne(
  { backend, settings }: Knowledge,
  target: string,
  given: string,
  call: Call,
): Promise<IndexReport> {
  const folder = dirname(target);
  const exists = existsSync(target);
  const isWanted = (path: string): boolean => isWithin(target, path);
  const files = (exists ? await filesIn(folder, settings) : []).filter(({ path }) => isWanted(path));
  const run = await indexFiles(backend, { folder, files, isWanted }, call);
  const [skipped] = run.skipped;
  if (run.dropped > 0 || (files.length > 0 && !skipped)) return reportOf(run, folder, files, settings);
  if (!exists) throw new Refusal("not_found", `${given} does not exist. Nothing was indexed.`);
  const problem = skipped
    ? SKIP_REASONS[skipped.reason]
    : "not Markdown or another kind of document, or git ignores it";
  const advice = "Name a folder, or a Markdown, reStructuredText, AsciiDoc or text document of the project's own.";
  throw new Refusal("invalid", `${given} is ${problem}. Nothing was indexed. ${advice}`);
}

/**
 * Indexes a folder or one file, or drops one that was deleted. Its words are searchable when this returns;
 * vectors are a later step.
 */
export function indexWorkspace(
  knowledge: Knowledge,
  { path, filter }: { path: string; filter?: string },
  call: Call,
): Promise<IndexReport> {
  const target = realPath(expandHome(path, knowledge.settings.home));
  const isFolder = unlessMissing(() => statSync(target))?.isDirectory();
  return isFolder ? indexFolder(knowledge, target, filter, call) : indexOne(knowledge, target, path, call);
}
