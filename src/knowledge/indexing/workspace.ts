import { statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { unlessMissing } from "../../host/files.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import type { Changes, FileUpdate, FolderIndex } from "../backend.ts";
import { domainOf } from "../domain.ts";
import type { Knowledge } from "../open.ts";
import { expandHome, realPath } from "../paths.ts";
import { discover } from "./discover.ts";
import { examine } from "./file-state.ts";

export interface IndexReport extends Changes {
  workspace: string;
  domain: string;
  /** What the index now holds of the files that were asked for, changed or not. */
  files: number;
  sections: number;
  dirs_scanned: string[];
  errors: string[];
}

interface WantedFile {
  path: string;
  domain: string;
}

/** Small enough that other processes get their turn to write, and other calls theirs to run. */
const BATCH_SECTIONS = 500;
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

/** Brings an index in line with the files, reading only those that may have changed. */
class IndexRun {
  readonly counts = { files: 0, sections: 0, added: 0, removed: 0 };
  readonly failures = new Map<string, string>();
  private readonly vanishedByHash: Map<string | undefined, string[]>;
  private batch: FileUpdate[] = [];
  private batchSections = 0;

  constructor(
    private readonly index: FolderIndex,
    private readonly vanished: Set<string>,
  ) {
    this.vanishedByHash = Map.groupBy(vanished, (path) => index.files.get(path)?.hash);
  }

  async run(files: readonly WantedFile[], call: Call): Promise<void> {
    for (const [done, file] of files.entries()) {
      this.visit(file);
      if (this.batchSections < BATCH_SECTIONS) continue;
      await this.flush();
      call.progress("Indexing files", done + 1, files.length);
      await new Promise(setImmediate);
      call.signal.throwIfAborted();
    }
    await this.flush();
    if (this.vanished.size > 0) this.counts.removed += await this.index.drop([...this.vanished]);
    call.progress("Indexing files", files.length, files.length);
  }

  private visit({ path, domain }: WantedFile): void {
    const known = this.index.files.get(path);
    try {
      const state = examine(path, domain, known);
      if (state === "absent") {
        if (known) this.vanished.add(path);
        return;
      }
      const sections = (state !== "unchanged" ? state.drafts?.length : undefined) ?? known?.sections ?? 0;
      if (state !== "unchanged") this.enqueue(state);
      this.counts.files += Number(sections > 0);
      this.counts.sections += sections;
    } catch (error) {
      // Whatever was indexed of this file stays until it can be read again.
      this.failures.set(path, messageOf(error));
    }
  }

  private enqueue(update: FileUpdate): void {
    const movedFrom = update.drafts && this.vanishedByHash.get(update.hash)?.shift();
    if (movedFrom) this.vanished.delete(movedFrom);
    this.batch.push({ ...update, movedFrom });
    this.batchSections += update.drafts?.length || 1;
  }

  private async flush(): Promise<void> {
    if (this.batch.length === 0) return;
    const { added, removed } = await this.index.write(this.batch);
    this.counts.added += added;
    this.counts.removed += removed;
    this.batch = [];
    this.batchSections = 0;
  }
}

/** Indexes a folder, or one file. Its words are searchable when this returns; vectors are a later step. */
export async function indexWorkspace(
  { backend, settings }: Knowledge,
  { path, filter }: { path: string; filter?: string },
  call: Call,
): Promise<IndexReport> {
  const target = realPath(expandHome(path, settings.home));
  const stats = unlessMissing(() => statSync(target));
  if (!stats) throw new Refusal("not_found", `${path} does not exist. Nothing was indexed or removed.`);
  const workspace = stats.isDirectory() ? target : dirname(target);
  const isWanted = stats.isDirectory() ? nameMatcher(filter) : (each: string) => each === target;

  const [listings, index] = await Promise.all([discover(workspace, settings), backend.openFolder(workspace)]);
  const files = listings.flatMap(({ folder, paths }) => {
    const domain = domainOf(folder, settings).name;
    return paths.filter(isWanted).map((each) => ({ path: each, domain }));
  });
  const listed = new Set(files.map((file) => file.path));
  const run = new IndexRun(
    index,
    new Set([...index.files.keys()].filter((each) => isWanted(each) && !listed.has(each))),
  );
  await run.run(files, call);

  return {
    workspace,
    domain: domainOf(workspace, settings).name,
    ...run.counts,
    dirs_scanned: shortened([...new Set(files.map((file) => dirname(file.path)))].sort()),
    errors: shortened([...run.failures].map(([each, problem]) => `${relative(workspace, each)}: ${problem}`)),
  };
}
