import { isWithin } from "../../host/paths.ts";
import { type Changes, type Entry, type FileUpdate, type FolderIndex, type IndexedFile, textOf } from "../backend.ts";
import { reconcile } from "../indexing/reconcile.ts";
import { FILE_SOURCES } from "../sources.ts";
import type { Chunks } from "./chunks.ts";

/** indexd knows chunks and not files, so each file is compared with its chunks, section by section. */
export async function openIndexdFolder(chunks: Chunks, folder: string): Promise<FolderIndex> {
  const pathOf = (entry: Entry): string => textOf(entry.metadata, "path");
  const stored = (await Promise.all(FILE_SOURCES.map((source) => chunks.list(source)))).flat();
  const byPath = Map.groupBy(
    stored.filter((entry) => isWithin(folder, pathOf(entry))),
    pathOf,
  );
  const files = new Map<string, IndexedFile>();
  for (const [path, entries] of byPath) {
    files.set(path, { domain: textOf(entries[0]?.metadata ?? {}, "domain"), sections: entries.length });
  }

  async function write(updates: readonly FileUpdate[]): Promise<Changes> {
    const plans = updates.flatMap(({ path, drafts }) => (drafts ? reconcile(byPath.get(path) ?? [], drafts) : []));
    // Storing comes before deleting, so a run that dies leaves a section twice rather than not at all.
    const added = await chunks.store(plans.flatMap((plan) => plan.added));
    for (const { entry, draft } of plans.flatMap((plan) => plan.kept)) await chunks.update(entry, draft);
    const removed = plans.flatMap((plan) => plan.removed).map(({ id }) => id);
    await chunks.delete(removed);
    return { added: added.length, removed: removed.length };
  }

  async function drop(paths: readonly string[]): Promise<number> {
    const ids = paths.flatMap((path) => byPath.get(path) ?? []).map(({ id }) => id);
    await chunks.delete(ids);
    return ids.length;
  }

  return { files, write, drop };
}
