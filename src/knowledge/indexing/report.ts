import { dirname, relative } from "node:path";
import type { Changes } from "../backend.ts";
import { domainOf } from "../domain.ts";
import type { Settings } from "../settings.ts";
import type { WantedFile } from "./file-state.ts";
import type { IndexRun } from "./index-run.ts";
import { SKIP_REASONS } from "./selection.ts";

export interface IndexReport extends Changes {
  workspace: string;
  domain: string;
  /** What the index now holds of the files that were asked for, changed or not. */
  files: number;
  sections: number;
  dirs_scanned: string[];
  errors: string[];
  skipped: { reason: string; count: number; examples: string[] }[];
}

const MOST_LISTED = 50;
const MOST_EXAMPLES = 10;

function shortened(items: string[]): string[] {
  if (items.length <= MOST_LISTED) return items;
  return [...items.slice(0, MOST_LISTED), `… and ${items.length - MOST_LISTED} more`];
}

export function reportOf(
  run: IndexRun,
  workspace: string,
  files: readonly WantedFile[],
  settings: Settings,
): IndexReport {
  const skipped = new Set(run.skipped.map(({ path }) => path));
  const folders = new Set(files.filter(({ path }) => !skipped.has(path)).map(({ path }) => dirname(path)));
  return {
    workspace,
    domain: domainOf(workspace, settings).name,
    ...run.counts,
    dirs_scanned: shortened([...folders].sort()),
    errors: shortened([...run.failures].map(([path, problem]) => `${relative(workspace, path)}: ${problem}`)),
    skipped: [...Map.groupBy(run.skipped, ({ reason }) => reason)].map(([reason, group]) => ({
      reason: SKIP_REASONS[reason],
      count: group.length,
      examples: group.slice(0, MOST_EXAMPLES).map(({ path }) => relative(workspace, path)),
    })),
  };
}
