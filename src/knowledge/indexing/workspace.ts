import { statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { unlessMissing } from "../../host/files.ts";
import { isWithin } from "../../host/paths.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import type { Changes } from "../backend.ts";
import { domainOf } from "../domain.ts";
import type { Knowledge } from "../open.ts";
import { expandHome, realPath } from "../paths.ts";
import type { Settings } from "../settings.ts";
import { discover } from "./discover.ts";
import { IndexRun, type WantedFile } from "./index-run.ts";

export interface IndexReport extends Changes {
  workspace: string;
  domain: string;
  /** What the index now holds of the files that were asked for, changed or not. */
  files: number;
  sections: number;
  dirs_scanned: string[];
  errors: string[];
}

const MOST_LISTED = 50;

function nameMatcher(filter: string | undefined): (path: string) => boolean {
  if (!filter) return () => true;
  const glob = /[*?]/.test(filter) ? new Bun.Glob(filter) : undefined;
  return (path) => (glob ? glob.match(basename(path)) : basename(path).includes(filter));
}

function shortened(items: string[]): string[] {
  if (items.length <= MOST_LISTED) return items;
  return [...items.slice(0, MOST_LISTED), `… and ${items.length - MOST_LISTED} more`];
}

async function filesIn(
  workspace: string,
  isWanted: (path: string) => boolean,
  settings: Settings,
): Promise<WantedFile[]> {
  return (await discover(workspace, settings)).flatMap(({ folder, paths }) => {
    const domain = domainOf(folder, settings).name;
    return paths.filter(isWanted).map((path) => ({ path, domain }));
  });
}

/**
 * Indexes a folder or one file, or drops one that was deleted. Its words are searchable when this returns;
 * vectors are a later step.
 */
export async function indexWorkspace(
  { backend, settings }: Knowledge,
  { path, filter }: { path: string; filter?: string },
  call: Call,
): Promise<IndexReport> {
  const target = realPath(expandHome(path, settings.home));
  const stats = unlessMissing(() => statSync(target));
  const isFolder = stats?.isDirectory() === true;
  const workspace = isFolder ? target : dirname(target);
  const isWanted = isFolder ? nameMatcher(filter) : (each: string) => isWithin(target, each);

  const [files, index] = await Promise.all([
    stats ? filesIn(workspace, isWanted, settings) : [],
    backend.openFolder(workspace),
  ]);
  const listed = new Set(files.map((file) => file.path));
  const vanished = new Set(index.files.keys().filter((each) => !listed.has(each) && isWanted(each)));
  if (!isFolder && files.length === 0 && vanished.size === 0) {
    if (!stats) throw new Refusal("not_found", `${path} does not exist. Nothing was indexed.`);
    throw new Refusal("invalid", `${path} is not Markdown, or git ignores it. Nothing was indexed.`);
  }
  const run = new IndexRun(index, vanished);
  await run.run(files, call);

  return {
    workspace,
    domain: domainOf(workspace, settings).name,
    ...run.counts,
    dirs_scanned: shortened([...new Set(files.map((file) => dirname(file.path)))].sort()),
    errors: shortened([...run.failures].map(([each, problem]) => `${relative(workspace, each)}: ${problem}`)),
  };
}
